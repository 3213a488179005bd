"""Ranking by meaning, with the real model."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from onefold.indexer.indexer import Indexer
from onefold.indexer.settings import IndexSettings
from onefold.run.embedding import embed
from onefold.store.documents import Section
from tests.corpus import Corpus, page

hub = pytest.importorskip("huggingface_hub")
pytest.importorskip("onefold.indexer.meaning.vectors")
pytestmark = pytest.mark.slow

HOME = """Office
Where we work.
Wireless network
Ask reception for the password to get your laptop online.
Lunch
The canteen serves soup and sandwiches at noon."""
PAGES = {
    "car": [page("/car", "Change the tyres and the engine oil of your car every year.", "Car maintenance")],
    "leave": [page("/leave", "Staff get thirty days of paid holiday a year.", "Annual leave")],
    "office": [page("/o", HOME, "Office", sections=[Section(2, "net", 2), Section(4, "lunch", 2)])],
    "name": [page("/n", "The function vacation_days returns an integer.", "Reference")],
}


def run(corpus, on_progress=lambda *_: None):
    with corpus.store.write() as tables:
        return embed(tables, corpus.store.path, corpus.settings.model, on_progress)


def vectors(corpus):
    with corpus.store.read() as tables:
        return dict(tables.vectors.items())


def order(corpus, query, **options):
    return [hit.cluster for hit in corpus.search(query, **options).hits]


@pytest.fixture
def corpus(data):
    with Corpus(data, semantic=True) as corpus:
        corpus.index(PAGES)
        yield corpus


def test_pages_are_found_by_meaning_and_syntax_stays_strict(corpus):
    assert run(corpus) is None
    assert order(corpus, "automobile servicing") == ["car"]
    assert order(corpus, "how much time off do employees have")[0] == "leave"
    (hit,) = corpus.search("when does the cafeteria open").hits
    assert (hit.section_url, hit.section) == ("http://site.test/o#lunch", "Lunch")
    assert "canteen" in hit.snippet
    assert order(corpus, "vacation_days") == ["name"]
    for query in ("automobile -tyres", '"automobile servicing"', "automobile type:pdf", "zxqv wfpgk", "qqqq"):
        assert order(corpus, query) == [], query


def test_words_are_searchable_first_and_embedding_resumes(corpus):
    def interrupt(done, total):
        assert total == len(PAGES)
        if done == 2:
            tables.checkpoint()
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt), corpus.store.write() as tables:
        embed(tables, corpus.store.path, corpus.settings.model, interrupt)
    results = corpus.search("tyres")
    assert results.total == 1 and "No page is embedded yet" in results.notice
    # Were a text embedded again, its vector would be set right.
    with corpus.store.write() as tables:
        made = dict(tables.vectors.items())
        swapped = dict(zip(made, reversed(made.values()), strict=True))
        for key, vector in swapped.items():
            tables.vectors.put(key, vector)
    run(corpus)
    assert len(swapped) == 2 and swapped.items() < vectors(corpus).items()
    assert corpus.search("tyres").notice is None


def test_vectors_follow_changes_and_a_lost_file_is_made_again(corpus):
    run(corpus)
    corpus.index({"car": [page("/car", "Water the roses and mow the lawn.", "Gardening")]})
    assert order(corpus, "automobile servicing") == []
    run(corpus)
    assert order(corpus, "flowers grass") == ["car"]
    (corpus.store.path / "meaning.usearch").write_bytes(b"damaged")
    assert "missing or damaged" in corpus.search("flowers grass").notice
    before = vectors(corpus)
    run(corpus)
    assert (order(corpus, "flowers grass"), vectors(corpus)) == (["car"], before)


def test_a_private_page_is_not_found_by_meaning(corpus):
    corpus.index({"car": [page("/car", "Change the tyres of your car.", seen={"with_credentials": True})]})
    run(corpus)
    assert order(corpus, "automobile wheels") == ["car"]
    assert order(corpus, "automobile wheels", public_only=True) == []


def test_a_model_may_be_a_folder_and_a_missing_one_is_named(data, tmp_path):
    folder = tmp_path / "model"
    with Corpus(data, semantic=True, model=str(folder)) as corpus:
        corpus.index(PAGES)
        assert f"{folder} is missing" in run(corpus)
        results = corpus.search("tyres")
        assert results.total == 1 and "words alone" in results.notice
        folder.mkdir()
        for name in ("tokenizer.json", "onnx/model_quantized.onnx"):
            shutil.copy(hub.hf_hub_download(type(corpus.settings)().model, name), folder / Path(name).name)
        assert run(corpus) is None
        assert order(corpus, "automobile servicing") == ["car"]


@pytest.fixture
def model_with(tmp_path):
    def make(files):
        folder = tmp_path / "model"
        (folder / "1_Pooling").mkdir(parents=True, exist_ok=True)
        for name in ("tokenizer.json", "onnx/model_quantized.onnx"):
            shutil.copy(hub.hf_hub_download(IndexSettings().model, name), folder / Path(name).name)
        for name, content in files.items():
            (folder / name).write_text(json.dumps(content))
        return str(folder)

    return make


def test_a_model_is_pooled_and_prompted_as_its_files_say(data, model_with):
    from onefold.indexer.meaning.model import Model

    plain = Model(model_with({}), download=False)
    # A long prompt makes all texts alike, as they are to some models.
    prompt = "Represent this passage of a company's handbook for finding it with a search engine: " * 2
    files = {"config_sentence_transformers.json": {"prompts": {"query": f"{prompt}?", "document": prompt}}}
    prompted = Model(model_with(files), download=False)
    assert (prompted.embed(["a car"]) == plain.embed([f"{prompt}a car"])).all()
    assert (prompted.embed_query("a car") == plain.embed([f"{prompt}?a car"])[0]).all()
    assert prompted.chance > 0.5 > 0.2 > plain.chance
    with Corpus(data, semantic=True, model=prompted.name) as corpus:
        corpus.index(PAGES)
        assert run(corpus) is None
        assert len(order(corpus, "purple elephants dancing ballet")) < len(PAGES) / 2
    by_first_token = {"pooling_mode_cls_token": True, "pooling_mode_mean_tokens": False}
    first = Model(model_with({"1_Pooling/config.json": by_first_token}), download=False)
    assert len({plain.identity, prompted.identity, first.identity}) == 3
    assert first.embed(["a car"])[0] @ prompted.embed(["a car"])[0] < 0.9


def test_a_model_that_needs_what_is_not_done_is_refused(data, model_with):
    modules = [{"type": "sentence_transformers.models.Dense", "path": "2_Dense"}]
    with Corpus(data, semantic=True, model=model_with({"modules.json": modules})) as corpus:
        corpus.index(PAGES)
        assert "needs a Dense module" in run(corpus)


def test_a_program_may_import_usearch_first(corpus):
    run(corpus)
    program = f"""import usearch.index, onefold
print(onefold.Onefold({str(corpus.store.path)!r}).search("automobile servicing").hits[0].url)"""
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, timeout=120)
    assert (done.returncode, done.stdout, done.stderr) == (0, "http://site.test/car\n", "")


def test_a_purge_drops_the_vectors_of_a_page_that_has_gone(corpus):
    run(corpus)
    before = vectors(corpus)
    with corpus.store.write() as tables:
        tables.memberships.delete(tables.clusters["car"].members[0])
    corpus.put({"car": None})
    with corpus.store.write() as tables, Indexer(corpus.store, tables, corpus.settings) as indexer:
        indexer.purge()
    assert len(vectors(corpus)) == len(before) - 1
    assert order(corpus, "automobile servicing") == []
    assert order(corpus, "when does the cafeteria open") == ["office"]
