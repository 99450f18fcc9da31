"""Targets for the readers of imported files, and of other readers' filters."""

import gzip
import io
import json
import zipfile
from collections import deque
from contextlib import ExitStack, suppress
from itertools import islice

from benchmarks.rig.fuzzing.promises import URL, VALUES, Target, as_json, check_drafts, filled
from fetcher.jobs.importing import cleaning, files
from fetcher.jobs.importing.filters import rules
from models.base.errors import UserError
from models.features.views.archive import View
from models.search.parsing import parse as parse_query
from models.workflows.archive.entries import Entry


def read_whole(file: io.BytesIO) -> None:
    with suppress(UserError):
        for record in cleaning.cleaned(files.records_in(file)):
            if isinstance(record, Entry):
                check_drafts([record.draft])


def imports(data: bytes) -> None:
    read_whole(io.BytesIO(data))


def archives(data: bytes) -> None:
    """Pack an archive in which a piece, between two bars, is repeated to fill many megabytes."""
    before, piece, after, *_ = *data.split(b"|"), b"", b""
    megabyte = piece * (2**20 // len(piece)) if piece else b""
    file = io.BytesIO()
    with ExitStack() as stack:
        if len(piece) % 2:
            packed = stack.enter_context(gzip.open(file, "wb", compresslevel=1))
        else:
            folder = stack.enter_context(zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, True, 1))
            packed = stack.enter_context(folder.open("archive.jsonl", "w"))
        size = MEGABYTES[len(after) % len(MEGABYTES)]
        packed.writelines([HEADER.encode(), before, *[megabyte] * size, after, END.encode()])
    with suppress(UserError):
        # More records would add time, and nothing to the peak.
        deque(islice(cleaning.cleaned(files.records_in(file)), 200), maxlen=0)


def imported_values(data: bytes) -> None:
    imports(filled(IMPORTS[len(data) % len(IMPORTS)], data, as_json))


def filters(data: bytes) -> None:
    """What another reader's filter becomes has to be a query."""
    names = ("blocklistRules", "keeplistRules", "blockFilterEntryRules", "filtersActionRead")
    for one in rules.of_feed(URL, "Mill", {names[len(data) % 4]: data.decode(errors="replace")}):
        if isinstance(one, View):
            parse_query(one.query)


HEADER, END = '{"type":"feedloom-archive","format":1}\n', '\n{"type":"end"}'
MEGABYTES = (1, 8, 23, 63)  # the last two are just within the limits on a text and on a line
GROWING = (
    '{"type":"article","html":"|<p>é😀 a|"}',
    '{"type":"article","title":"A","full_text":{"html":"|<b>a|"}}',
    '{"type":"article","title":"A","tags":[|"a",|"b"]}',
    '{"type":"article","title":"A","notes":[{"text":"😀|a |"}]}',
    f'{{"type":"article","title":"A","starred":true,"pictures":[{{"url_key":"{"0" * 64}",'
    '"media_type":"image/png","content":"|AAAA|"}]}',
    '{"type":"view","name":"A","query":"|a OR |b"}',
    '|{"type":"article","title":"A"}\n|',
)
EXPORTS = (
    f"title,url,time_added,tags,status\nA,{URL},1773756300,a|b,archive\n",
    f'URL;Title;Folder;Timestamp;Tags\n{URL};A;Starred;1773756300;"[""a""]"\n',
    f"Id,Url,Title\nUC{'a' * 22},https://youtube.com/channel/UC{'a' * 22},A\n",
    f'<title>Pocket Export</title><h1>Unread</h1><a href="{URL}" time_added="1" tags="a,b">A</a>',
    f"<articles><article><title>A</title><link>{URL}</link><marked>1</marked><note>B</note>"
    '<label_cache>[[1,"a"]]</label_cache><updated>2026-03-17 14:05</updated></article></articles>',
)
IMPORTS = (
    '{"items":[{"content":@,"title":@,"url":@,"guid":@,"published":@,"author":@,"categories":@,'
    '"enclosure":[{"href":@,"type":@,"length":@}],"origin":{"feedUrl":@,"title":@},'
    '"crawlTimeMsec":@,"alternate":@}]}',
    '{"type":"feedloom-archive","format":1}\n{"type":"article","html":@,"title":@,"link":@,'
    '"guid":@,"published_at":@,"author":@,"categories":@,"enclosures":[{"url":@,"mime_type":@,'
    '"size_bytes":@}],"feed":@,"feed_title":@,"created_at":@,"full_text":@}\n{"type":"end"}',
    '[{"content":@,"title":@,"url":@,"is_archived":@,"created_at":@,"is_starred":@,"tags":@,'
    '"annotations":@}]',
    '{"articles":[{"content":@,"title":@,"link":@,"marked":@,"updated":@,"author":@,'
    '"label_cache":@,"tag_cache":@,"note":@,"unread":@,"feed_url":@,"feed_title":@}]}',
    HEADER + '{"type":"saved_page","html":@,"title":@,"url":@,"read":@,"saved_at":@}\n'
    '{"type":"article","title":@,"notes":@,"link":@,"mail":@,"played_seconds":@,"feed":@}' + END,
)
TARGETS = {
    "imports": Target(
        imports,
        2048,
        (
            *(filled(one, VALUES.encode(), json.dumps).decode() for one in IMPORTS),
            f'<opml><body><outline xmlUrl="{URL}" miniflux:blocklistRules="a|b"/></body></opml>',
        ),
    ),
    "values": Target(imported_values, 1024, tuple(VALUES + " " * n for n in range(len(IMPORTS)))),
    "filters": Target(
        filters,
        200,
        tuple(
            f"{one:{n}}"
            for one in ("(?i)ad|sale", "EntryTitle=a", "intitle:a -b")
            for n in range(12, 16)
        ),
    ),
    "exports": Target(imports, 1024, EXPORTS),
    "archives": Target(
        archives,
        300,
        tuple(seed + " " * n for seed in GROWING for n in range(len(MEGABYTES))),
        most_megabytes=512,
        most_seconds=60,
    ),
}
