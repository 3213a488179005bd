"""`export DIR --pagefind`."""

from onefold.cli.amounts import counted
from onefold.cli.invocation import Invocation
from onefold.cli.progress import StatusLine
from onefold.export.pagefind import export_pagefind
from onefold.store.errors import UsageError
from onefold.store.store import Store

_BOX = """\
  <link href="/pagefind/pagefind-component-ui.css" rel="stylesheet">
  <script src="/pagefind/pagefind-component-ui.js" type="module"></script>
  <pagefind-searchbox></pagefind-searchbox>"""


def export(call: Invocation) -> None:
    args = call.args
    if args.file is None:
        raise UsageError("Name the folder to write, such as site/pagefind.")
    if args.since is not None or args.against:
        raise UsageError("A Pagefind bundle is written whole, so it takes neither --since nor --against.")
    with Store(call.data) as store, StatusLine(call.err) as status:
        bundle = export_pagefind(
            store, args.file, lambda done, total: status.show(f"writing  {done:,} of {total:,} pages")
        )
    if call.json:
        call.out.json(bundle)
        return
    left_out = f", and left out {counted(bundle.left_out, 'private page')}" if bundle.left_out else ""
    call.out.line(f"Wrote {counted(bundle.rows, 'page')} to {bundle.file}{left_out}.")
    if len(languages := [code for code in bundle.languages if code]) > 1:
        call.out.line(f"A page searches the language of its <html lang>: {', '.join(languages)}.")
    call.out.line("Serve the folder as /pagefind/, and put this where the search box should be:")
    for line in _BOX.splitlines():
        call.out.line(line)
