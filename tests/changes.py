"""Changes to a page's main text, as markup: those of substance, remarks, and those that are explained."""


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
        "Saved drafts are deleted after {14//30} days.",
        "Made to order in {2//6} weeks.",
        "The dose is 5 {mg//µg}.",
        "Children {under//over} 12 need a ticket.",
        "The fee is £10 a {month//year}.",
        "Mirror {60//80}cm",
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
        "Views over {20//40} acres.",
        "The limit is 5{// to 10}.",
        "Use it when the value is {&lt;//&gt;} 5.",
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
        "As of 1 March {2024//2026}, the fee is waived.",
        "Checked bags must be dropped by {10:30//11:15}.",
        row("Deadline", "{3 May//9 June}"),
    )],
    "command": [*_changes(
        "<pre>sudo {apt//dnf} install acme</pre>",
        "Run <code>{apt//dnf} install acme</code> and wait.",
        "<pre>acmectl {start//stop}</pre>",
        "<pre>rm -r build{// --force}</pre>",
        "<pre>if (count {&lt;//&gt;} limit) retry();</pre>",
        "<pre>ls -{r//R} build</pre>",
        "Run <code>frob {init//migrate}</code> to begin.",
        "<pre>sha256: {9f86d081884c7d659a2f//60303ae22b998861bce3}</pre>",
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
        "Staff {may//must} book a sleeper.",
        "This item is {in//out of} stock.",
        "The light is {on//off} by default.",
        row("Refundable", "{Yes//No}"),
    )],
    "variant": [*_changes(
        "Size: {S//XL}",
        "Farbe: {Rot//Blau}",
        "The desk is made in solid {oak//walnut}.",
        "The course covers Part {II//III} of the rules.",
        "It needs a Type {A//C} plug.",
        "The office is in {Leeds//Bristol}, near the station.",
        "Edit /etc/{default//sysconfig}/acme and restart.",
        row("Material", "{Oak//Walnut}"),
        row("Fuel", "{Diesel//Petrol}"),
    )],
    "word": [*_changes(
        "This bar contains {peanuts//almonds}.",
        "The appeal is {dismissed//allowed}.",
        "Tuote {sisältää//ei sisällä} gluteenia.",
        "Bu ilaç çocuklara {verilir//verilmez}.",
        "यह दवा सुरक्षित {है//नहीं है}।",
        "ห้องนี้{ว่าง//ไม่ว่าง}",
        "It draws 5 {mW//MW}.",
        "The area is {10²//102} metres.",
        "Pass <code>-{r//R}</code> to it.",
        "<pre>rm -rf /{// }tmp</pre>",
        "Hits: {12//14}",
        row("Objections", "{12//38} comments"),
        "Winning time {2:03:45//2:04:10}",
    )],
    "markup": [*_changes(
        "<p>{Pets allowed//<s>Pets allowed</s>}</p>",
        "It lasts {<del>one</del> two//one <del>two</del>} years.",
        '<p><span style="{color: red//text-decoration: line-through}">Bills included</span></p>',
        '<p><label><input type="checkbox"{// checked}> Lift</label></p>',
        "The answer is {310//3<sup>10</sup>}.",
        'Status: <img src="/a.png" alt="{Open//Flooded}">',
        "<pre>for a in b:\n  add(a)\n{//  }save()</pre>",
        '<div class="share">Your share: {10//90}%</div>',
    )],
}  # fmt: skip

EXPLAINED = {
    "typography": [*_changes(
        "It is {easy//EASY} to use.",
        "Wait{…//...} it {’s//'s} {“hot”//\"hot\"} {–//-} really.",
        "The {ﬁrst//first} of {３//3}.",
        "It holds 2{ //}%.",
    )],
    "noise": [*_changes(
        "{1,204//1,377} views",
        "Views: {98//1.2k}",
        "This page has been viewed {1204//1377} times.",
        "You are visitor number {10442//10519}.",
        "{12//14} views · {40//52} likes",
        "👁 {120//130}",
        "Likes ({3//4})",
        "Просмотров: {120//134}",
        "阅读 {1204//1377} 次",
        ("", "12 views"),
        row("Views:", "{310//322}"),
        "Last updated: {3 May 2024//9 June 2025}",
        "Last modified {2024-05-03 at 10:15//2025-06-09 at 17:40} by {ann//bob42}",
        "Dernière mise à jour le {3 mai 2024//9 juin 2025}",
        "最終更新日：{2024年5月3日//2025年6月9日}",
        "Page generated in {0.023//0.118} seconds.",
        "{5 minutes//2 hours} ago",
        "vor {5 Minuten//2 Stunden}",
        "il y a {5//20} minutes",
        "hace {3//4} días",
        "{5//12}分钟前",
        "Session: {8f3a91c2//77b0e4d1}",
        "Request ID: {123e4567-e89b-12d3-a456-426614174000//9b2f0c11-07aa-4c3e-8d55-0f1e2d3c4b5a}",
    )],
}  # fmt: skip

UNEXPLAINED = {
    "counter": [*_changes(
        "Filed under News, {120//130} views",
        "{17//23} people found this helpful",
        "Diese Seite wurde bisher {1.204//1.377} mal aufgerufen.",
        "Vu par {12//15} visiteurs",
        "{No comments yet//3 comments}",
        "Rated 4.5 from {120//121} reviews",
        "There are {12//31} users online.",
        row("Downloads", "{310//322}"),
    )],
    "time stamp": [*_changes(
        "Page generated in {0.023//0.118} seconds with {14//17} queries.",
        "{2025-03-01 12:00:05//2025-03-02 08:41:17}",
        "Printed on {Monday, 3 March//Tuesday, 4 March} 2025",
        "Downloaded from acme.test by guest on {March 3//May 9}, 2025",
        "Execution time: {0.12//0.31} s",
        "Diese Seite wurde zuletzt am {3. Mai 2024 um 10:00//9. Juni 2025 um 17:12} Uhr bearbeitet.",
        "Last reply {5//12} minutes ago",
        row("Last updated", "{3 May 2024//9 June 2025}"),
    )],
    "token": [*_changes(
        "Your session token is {a81f03be5c774d20//09cc41d7e2b35f68}.",
        "Served by web-{03//11}",
        "<pre>curl https://acme.test/get?token={a81f03be5c774d20//09cc41d7e2b35f68}</pre>",
    )],
    "byline": [*_changes(
        "By {Ann Lee//Bob Ray}",
        "Posted by {ann84//bob77} in News",
        "Photo: {Reuters//Getty}",
        "Welcome back, {Ann//Bob}",
        row("Author", "{Ann Lee//Bob Ray}"),
    )],
    "mirror's note": [*_changes(
        ("", "This is a mirror, and not the official site. It is synced every 6 hours."),
        "Mirrored from acme.test on {3 May 2024//9 June 2025}.",
    )],
    "rewording": [*_changes(
        "It holds {1,000//1000} files.",
        "You have {two//2} weeks.",
        "It costs {£20.00//20 GBP}.",
        "It opens on {3 May//May 3,} 2026.",
        "It is {easy//simple} to use.",
        "Ask for Mrs {Philips//Phillips} at the desk.",
        "You {cannot//can't} undo it.",
        "<pre>{$ //}acmectl  start</pre>",
        (row("Oak", "4") + row("Elm", "7"), row("Elm", "7") + row("Oak", "4")),
    )],
}  # fmt: skip
"""Harmless to a reader, but nothing shows that. They make variants, which are one result too."""
