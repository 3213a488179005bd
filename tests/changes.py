"""Changes to a page's main text, as markup: those of substance, and those that leave it the same page."""


def row(*cells):
    return "<table><tr>" + "".join(f"<td>{cell}</td>" for cell in cells) + "</tr></table>"


def _marked_up(text):
    return text if text.startswith("<") or not text else f"<p>{text}</p>"


def _changes(*lines):
    """Each line is one text with "{a//b}" for what changes, or the two texts."""
    for line in lines:
        if isinstance(line, str):
            first, *rest = line.split("{")
            parts = [(choice.split("//"), tail) for choice, _, tail in (part.partition("}") for part in rest)]
            yield tuple(_marked_up(first + "".join(two[n] + tail for two, tail in parts)) for n in (0, 1))
        else:
            yield tuple(map(_marked_up, line))


SUBSTANCE = {
    "price": [*_changes(
        "{£24.00//£35.00}",
        "A hotel may cost up to {110//135} euros a night.",
        "Der Eintritt kostet {12,50//14,00} €.",
        "It costs {$//£}20.",
        "价格：{199//299}元",
        "{£20//<del>£20</del> £15}",
        "Updated price: {£5//£7}",
        row("Delivery", "{£3//£5}"),
        ("Only £20 while stocks last!", "Now yours for £35."),
        (row("Small", "£5"), row("Large", "£7")),
    )],
    "quantity": [*_changes(
        "The kettle holds {1.5//15} litres.",
        "Returns are accepted for 30 {days//weeks}.",
        "You have {two//three} weeks to object.",
        "Le colis arrive sous {trois//cinq} jours.",
        "Срок гарантии составляет {12//24} месяца.",
        "保証期間は{１//３}年です。",
        "Store it at {-18//18} °C.",
        "The session lasts {30//45} minutes.",
        "The bridge was built {200//300} years ago.",
        "The plant generated {40//65} kWh.",
        "By car it takes {20//35} minutes.",
        "The battery lasts {8//12} hours in standby.",
    )],
    "figure": [*_changes(
        "The hall seats {300//450} visitors.",
        "The plan includes {500//900} downloads.",
        "Our {3//5} rooms have sea views.",
        "Rating: {4.5//3.2}",
        "The {first//second} floor is shut.",
        "الحد الأقصى {٥//٧} ملفات",
        "Call us on 020 7946 {0018//0342}.",
        "Pay to DE8937040044053201{3000//4711}.",
        "Ghế ngồi: {120//180}",
        "Requires Python {3.9//3.11} or later.",
        row("Arsenal", "12", "{30//31}", "8"),
        (row("Arsenal", "12", "30"), row("Arsenal", "30", "12")),
        (row("Oak", "4") + row("Elm", "7"), row("Oak", "7") + row("Elm", "4")),
    )],
    "version": [*_changes("This mends version {2.1//2.2}.", "Download Acme {1.4.2//1.4.10} here.")],
    "date": [*_changes(
        "This policy applies from 1 January {2024//2026}.",
        "The law was published on {3//9} May 2020.",
        "The office is closed on {Monday//Friday}.",
        "Die Frist endet am 30. {Juni//September}.",
        "Built in {1920//1985}",
        "Session {10:00-11:00//14:00-15:00}",
        "Doors open at {18:30//19:30}.",
        "By {3//9} May, send us the form.",
        "Saturday {3//10} May 2025",
        row("Deadline", "{3 May//9 June}"),
    )],
    "command": [*_changes(
        "<pre>sudo {apt//dnf} install acme</pre>",
        "Run <code>{apt//dnf} install acme</code> and wait.",
        "<pre>acmectl {start//stop}</pre>",
        "<pre>rm -r build{// --force}</pre>",
        "<pre>if (count {&lt;//&gt;} limit) retry();</pre>",
        "<pre>ls -{r//R} build</pre>",
        "Start it with {--safe//--fast} once.",
        ("<pre>brew install acme</pre>", "<pre>pacman -S acme-bin</pre>"),
        ("<pre>make</pre>", "<pre>make\nsudo systemctl restart acme</pre>"),
    )],
    "negation": [*_changes(
        "The lid is {//not }safe in a dishwasher.",
        "The driver {supports//doesn’t support} sleep.",
        "Hunde sind im Haus {//nicht }erlaubt.",
        "Ce tarif {est//n'est pas} remboursable.",
        "Этот тариф {//не }включает багаж.",
        "本产品{//不}支持退货。",
        "この機能は利用でき{ます//ません}。",
        "This mode is {supported//unsupported} on phones.",
        "It is sold {with//without} a lid.",
        "Logging is {enabled//disabled} by default.",
        "Cats are {not allowed and dogs are//allowed and dogs are not} allowed.",
        row("Refundable", "{Yes//No}"),
    )],
    "variant": [*_changes("Size: {S//XL}", "Farbe: {Rot//Blau}", row("Material", "{Oak//Walnut}"))],
}  # fmt: skip

REMARKS = {
    "counter": [*_changes(
        "{1,204//1,377} views",
        "Views: {98//1.2k}",
        "This page has been viewed {1204//1377} times.",
        "You are visitor number {10442//10519}.",
        "{12//14} comments · {3//8} shares · {40//52} likes",
        "Filed under News, {120//130} views",
        "👁 {120//130}",
        "Comments ({3//4})",
        "{17//23} people found this helpful",
        "Diese Seite wurde bisher {1.204//1.377} mal aufgerufen.",
        "Vu par {12//15} visiteurs",
        "Просмотров: {120//134}",
        "阅读 {1204//1377} 次",
        row("Downloads", "{310//322}"),
    )],
    "time stamp": [*_changes(
        "Last updated: {3 May 2024//9 June 2025}",
        "Last modified {2024-05-03 at 10:15//2025-06-09 at 17:40} by {ann//bob42}",
        "Page generated in {0.023//0.118} seconds with {14//17} queries.",
        "{2026-03-01 12:00:05//2026-03-02 08:41:17}",
        "Server time: {12:00:05//12:00:09}",
        "Printed on {Monday, 3 March//Tuesday, 4 March} 2025",
        "© {2024//2026} Acme Ltd",
        "Diese Seite wurde zuletzt am {3. Mai 2024 um 10:00//9. Juni 2025 um 17:12} Uhr bearbeitet.",
        "Dernière mise à jour le {3 mai 2024//9 juin 2025}",
        "最終更新日：{2024年5月3日//2025年6月9日}",
        "Frissítve {2024.05.03 10:00:07//2024.05.04 11:12:41}",
        row("Last updated", "{3 May 2024//9 June 2025}"),
    )],
    "time ago": [*_changes(
        "{5 minutes//2 hours} ago",
        "Posted {3 days//2 weeks} ago by {Ann//Bob}",
        "Last reply {5//12} minutes ago",
        "vor {5 Minuten//2 Stunden}",
        "il y a {5//20} minutes",
        "hace {3//4} días",
        "{5//12}分钟前",
    )],
    "token": [*_changes(
        "Session: {8f3a91c2//77b0e4d1}",
        "Your session token is {a81f03be5c774d20//09cc41d7e2b35f68}.",
        "Request ID: {123e4567-e89b-12d3-a456-426614174000//9b2f0c11-07aa-4c3e-8d55-0f1e2d3c4b5a}",
        "Served by web-{03//11}",
        "<pre>curl https://acme.test/get?token={a81f03be5c774d20//09cc41d7e2b35f68}</pre>",
    )],
    "byline": [*_changes(
        "By {Ann Lee//Bob Ray}",
        "By {Ann Lee, 3 May 2024//Bob Ray, 4 May 2024}",
        "Von {Anna Lenz//Bernd Roth} | {4//5} Min. Lesezeit",
    )],
    "mirror's note": [*_changes(
        ("", "This is a mirror, and not the official site. It is synced every 6 hours."),
        "Mirrored from acme.test on {3 May 2024//9 June 2025}.",
        "You are using mirror {2//5}.",
    )],
    "spelling": [*_changes(
        "It holds {1,000//1000} files.",
        "You have {two//2} weeks.",
        "It costs {£20.00//20 GBP}.",
        "It opens on {3 May//May 3,} 2026.",
        "You {cannot//can't} undo it.",
        "<pre>{$ //}acmectl  start</pre>",
        (row("Oak", "4") + row("Elm", "7"), row("Elm", "7") + row("Oak", "4")),
    )],
}  # fmt: skip
