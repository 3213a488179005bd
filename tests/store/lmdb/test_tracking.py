import random

from onefold.store.records import Links


def links(rng):
    return Links(b"", b"", b"", bytes([rng.randrange(3)]))


def test_a_table_reads_as_it_was_at_the_mark_whatever_is_written_since(store):
    rng, now, then = random.Random(1), {}, {}
    for last in range(5, 60, 5):
        with store.write() as tables:
            for key in rng.choices(range(1, last + 1), k=12):
                if rng.random() < 0.3:
                    tables.links.delete(key)
                    now.pop(key, None)
                else:
                    tables.links.put(key, now.setdefault(key, links(rng)) if key % 2 else links(rng))
                    now[key] = tables.links[key]
        with store.read() as tables:
            earlier = tables.at_baseline().links
            assert dict(earlier.items()) == then
            assert [key for key in range(70) if key in earlier] == sorted(then)
            changed = list(tables.links.changed_keys())
            assert changed == sorted(set(changed))
            assert {key for key in now | then if now.get(key) != then.get(key)} <= set(changed)
        if last % 10:
            with store.write() as tables:
                tables.links.mark(last)
            then = dict(now)


def test_writing_what_was_there_and_writing_new_keys_sets_nothing_aside(tables):
    same = links(random.Random(1))
    tables.links.put(1, same)
    tables.links.mark(1)
    for key in (1, 2, 2):
        tables.links.put(key, same)
    assert (list(tables.links.changed_keys()), list(tables.links.replaced_values())) == ([2], [])
