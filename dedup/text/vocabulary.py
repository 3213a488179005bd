"""The words by which a fact is told from a passing remark, in the languages most common on the web.

All are in lower case. In a language that is missing here, every changed figure counts as a fact.
"""

import re
from functools import cached_property
from typing import Literal

Kind = Literal["price", "quantity", "version", "date", "figure", "variant", "command", "negation"]

LETTER = "a-zß-öø-ɏа-яё"
YEAR = re.compile(r"(?<!\d)(?:19\d|20[0-3])\d(?![.,]?\d{3}|\d)")


class Phrases:
    """Patterns that match as whole words, where the script has spaces. A tilde stands for a space."""

    def __init__(self, patterns: str) -> None:
        choices = sorted(patterns.split(), key=len, reverse=True)
        self.pattern = f"(?<![{LETTER}])(?:{'|'.join(choices).replace('~', ' ')})(?![{LETTER}])"

    @cached_property
    def regex(self) -> re.Pattern[str]:
        return re.compile(self.pattern)


def _meanings(groups: str) -> dict[str, str]:
    """Each word with the first of its group."""
    return {word: group.split()[0] for group in groups.split(";") for word in group.split()}


# What makes a fact.

NUMBERS = _meanings("""0 zero null zéro cero free gratis kostenlos gratuit gratuito бесплатно;
    1 one first once eins uno один одна 一;
    2 two second twice zwei deux dos due dois duas twee два две 二 两;
    3 three third drei trois tres tre três drie три 三;
    4 four fourth vier quatre cuatro quattro quatro четыре 四; 5 five fünf cinq cinco cinque vijf пять 五;
    6 six sechs seis sei zes шесть 六; 7 seven sieben siete sette sete zeven семь 七;
    8 eight acht huit ocho otto oito восемь 八; 9 nine neun neuf nueve nove negen девять 九;
    10 ten zehn dix diez dieci dez tien десять 十; 11 eleven elf onze; 12 twelve dozen zwölf douze doce;
    13 thirteen; 14 fourteen vierzehn quatorze catorce; 15 fifteen fünfzehn quinze quince; 16 sixteen;
    17 seventeen; 18 eighteen; 19 nineteen;
    20 twenty zwanzig vingt veinte; 30 thirty dreißig trente treinta; 40 forty vierzig quarante;
    50 fifty fünfzig cinquante; 60 sixty sechzig soixante; 70 seventy; 80 eighty; 90 ninety;
    100 hundred hundert cien 百; 1000 thousand tausend mille 千; million millionen millions 万;
    billion milliarden milliards 亿; half halb demi 半; unlimited unbegrenzt illimité ilimitado;
    daily täglich; weekly wöchentlich; monthly monatlich; yearly annually jährlich""")
CURRENCIES = _meanings("""€ eur euro euros евро; $ usd dollar dollars dólares; £ gbp; ¥ jpy cny yen 円 元;
    ₽ руб рублей; ₹ inr rs; ₩ 원; chf franken francs; kr sek nok dkk; zł pln; kč czk; cad; aud;
    ¢ cents pence""")
DURATIONS = _meanings("""ms milliseconds; s sec secs second seconds sekunden secondes segundos секунд 秒;
    min mins minute minutes minuten dakika minuto minutos minuti минуту минуты минут 分;
    h hr hrs hour hours stunde stunden heure heures hora horas ore uur час часа часов 時;
    day days tag tage tagen jour jours día días dias giorni dagen день дня дней 天 日;
    week weeks woche wochen semaine semaines semana semanas settimane недели недель 周 週;
    month months monat monate monaten mois mes meses mesi месяц месяца месяцев 月;
    year years jahr jahre jahren an ans año años anos anni jaar год года лет 年; am; pm""")
UNITS = DURATIONS | _meanings("""% percent prozent; mcg μg; mg; g gram grams; kg kilo kilos kilograms;
    lb lbs pounds; oz ounces; t tonnes tons; ml; cl; l litre litres liter liters; gallons; mm; cm;
    m metres meters; km kilometres kilometers; mi miles; ft feet; inch inches;
    kb; mb; gb; tb; kib; mib; gib; bit bits;
    byte bytes; mbps; gbps; hz; khz; mhz; ghz; v volts; w watts; kw; kwh; mah; c celsius; f fahrenheit;
    tsp teaspoon teaspoons; tbsp tablespoon tablespoons; cup cups""")
MONTHS = _meanings("""jan january januar janvier enero gennaio janeiro januari января;
    feb february februar février febrero febbraio fevereiro februari февраля;
    mar march märz mars marzo março maart марта; apr april avril abril aprile апреля;
    may mai mayo maggio maio mei мая; jun june juni juin junio giugno junho июня;
    jul july juli juillet julio luglio julho июля; aug august août agosto augustus августа;
    sep sept september septembre septiembre settembre setembro сентября;
    oct october oktober octobre octubre ottobre outubro октября;
    nov november novembre noviembre novembro ноября;
    dec december dezember décembre diciembre dicembre dezembro декабря""")
WEEKDAYS = _meanings("""mon monday mondays montag montags lundi lunes lunedì maandag понедельник;
    tue tuesday tuesdays dienstag dienstags mardi martes martedì dinsdag вторник;
    wed wednesday wednesdays mittwoch mittwochs mercredi miércoles mercoledì woensdag среду;
    thu thursday thursdays donnerstag donnerstags jeudi jueves giovedì donderdag четверг;
    fri friday fridays freitag freitags vendredi viernes venerdì vrijdag пятницу;
    sat saturday saturdays samstag samstags samedi sábado sabato zaterdag субботу;
    sun sunday sundays sonntag sonntags dimanche domingo domenica zondag воскресенье""")
ANSWERS = _meanings("""yes ja oui sí sì sim да true ✓ ✔ ✅ 是; no nein non não nee нет false ✗ ✘ ❌ 否""")
OPPOSITES = _meanings("""true; false; enabled enable aktiviert activé;
    disabled disable deaktiviert désactivé;
    allowed permitted erlaubt gestattet autorisé permitido разрешено;
    forbidden prohibited banned verboten untersagt interdit prohibido запрещено;
    required mandatory compulsory obligatoire obligatorio; optional facultatif opcional;
    included includes including inklusive inclus; excluded excludes excluding exklusive exclus;
    minimum least mindestens; maximum most höchstens; before avant antes; after après después;
    with mit avec con met; without ohne sans sin senza sem zonder bez без""")
_CONTRASTS: tuple[tuple[Kind, str], ...] = (
    ("negation", """on; off"""),
    ("negation", """stock available lieferbar disponible; sold discontinued ausverkauft épuisé agotado"""),
    ("negation", """may can darf kann peut puede; should soll devrait; must shall muss doit debe"""),
    ("negation", """open opens geöffnet ouvert abierto; closed closes shut geschlossen fermé cerrado"""),
    ("negation", """approved accepted granted passed upheld; rejected refused denied failed dismissed"""),
    ("negation", """always immer toujours siempre; sometimes; rarely seldom"""),
    ("quantity", """over above more higher greater über mehr plus más;
        under below less fewer lower unter weniger moins menos"""),
    ("quantity", """rose rise rises increase increased; fell fall falls decrease decreased"""),
    ("quantity", """hour hourly; day daily night; week weekly; month monthly; year yearly annually annum"""),
    ("date", """noon midday; midnight; morning; afternoon; evening"""),
    ("date", """spring; summer; autumn; winter"""),
    ("variant", """small klein petit pequeño; medium mittel moyen mediano; large big groß grand grande"""),
    ("variant", """black schwarz noir negro; white weiß blanc blanco; red rot rouge rojo; blue blau bleu azul;
        green grün vert verde; yellow gelb jaune amarillo; grey gray grau gris; brown braun marron marrón;
        pink rosa; purple violet lila; orange naranja; navy; beige; cream; ivory; teal; charcoal; olive"""),
    ("variant", """oak; walnut; pine; beech; birch; teak; maple; bamboo; steel; iron; copper; brass; chrome;
        aluminium aluminum; titanium; gold; silver; glass; ceramic; marble; plastic; leather; suede; cotton;
        linen; wool; silk; velvet; polyester"""),
    ("variant", """left; right"""),
    ("variant", """men mens male boys; women womens female girls"""),
)  # fmt: skip
CONTRASTS = [(kind, _meanings(choices)) for kind, choices in _CONTRASTS]
"""Sets of choices. These words are common, so they count only when one takes another's place."""
NEGATION = Phrases("""not no never none cannot neither nor nobody nothing out~of(?=~stock) [a-z]+n['’]t
    nicht kein(?:e[mnrs]?)? nie niemals pas jamais aucune? nunca ningun[ao]? ningún non
    não niet geen nooit inte ikke aldrig ej ei nem nu değil не нет нельзя никогда""")
UNSPACED_NEGATION = re.compile(
    "[不没沒無无未非勿禁않없못]|ない|ません|なかっ|ไม่|(?<!\\w)(?:안|لا|لن|ليس|לא|नहीं|δεν|không)(?!\\w)"
)
NEGATING_PREFIXES = ("un", "in", "im", "il", "ir", "non", "dis", "не")
ATTRIBUTE = Phrases("""size colou?r material model finish flavou?r scent variant edition capacity sku
    platform operating~system licen[cs]e größe grösse farbe modell ausführung taille couleur matière modèle
    talla tamaño modelo taglia colore materiale tamanho cor maat kleur rozmiar kolor размер цвет 尺寸 尺码
    颜色 サイズ カラー 色""")
COMMAND = Phrases("""sudo apt apt-get aptitude dpkg dnf yum rpm zypper pacman apk emerge brew choco winget
    flatpak pip3? pipx conda npm npx pnpm yarn~(?:add|install) cargo~(?:add|install|build|run) gem~install
    snap~install port~install pkg~install go~(?:get|install) composer~require mvn gradle dotnet systemctl
    kubectl helm~(?:install|upgrade) docker~(?:run|pull|build|compose|exec) podman curl wget chmod chown
    mkdir rm ssh scp rsync git~(?:clone|checkout|pull|push|reset|merge|rebase|fetch|commit|switch)""")
RUN = re.compile(
    r"(?:^|[,:] |\b(?:then|and|just|now|first) )(?:run|type|execute|enter):?"
    r"(?! (?:the|an?|your|it|this|these|that|all|of|out)\b)"
)
"""What leads up to a command, whatever its program."""

# What changes while the page stays the same.

STAMP = Phrases("""updated? modified edited revised reviewed changed? generated rendered created built made
    printed retrieved accessed fetched loaded posted published written submitted cached archived saved
    downloaded copy~taken (?:execution|query)~(?:time|took)
    page~served snapshot synced synchroni[sz]ed copied checked indexed copyright © as~of today~is
    time~?stamp time~now it~is~now (?:current|server|local|load|render)~(?:time|date) page~took
    last~(?:visit|login|seen|active|sync) aktualisiert aktualisierung geändert änderung bearbeitet erstellt
    erzeugt generiert veröffentlicht gedruckt abgerufen stand mise?~à~jour modifiée? modification publiée?
    générée? imprimée? actualizad[oa] actualización modificad[oa] publicad[oa] generad[oa] editad[oa]
    aggiornat[oa] aggiornamento modifica pubblicat[oa] atualizad[oa] atualização bijgewerkt gewijzigd
    geplaatst gepubliceerd uppdaterad opdateret oppdatert päivitetty (?:ostatnia~)?aktualizacja güncelleme
    zaktualizowano opublikowano обновлен[оаи]?е? изменен[оаи]?е? опубликован[оа]? 更新 发布 發布 发表 生成
    投稿 公開 수정 작성""")
BYLINE = re.compile(r"\W*(?:by|von|par|por|door|author|autor|auteur|автор|作者)\b")
CREDIT = Phrases("""by von par por door authors? autor(?:in)? auteur editor writer reporter photos? foto image
    credits? source quelle via originally first~appeared courtesy hello hi welcome dear hallo willkommen
    bonjour hola (?:logged|signed)~in angemeldet user(?:name)? advert(?:isement)? ad sponsored anzeige tags?
    tagged filed~under related next previous server host mirror(?:ed)? copyright ©""")
"""Where a name tells who wrote, serves or reads a page, or what stands beside it."""
VERB = Phrases("is are must will shall needs? appl(?:y|ies) ist sind muss müssen gilt est sont doit es son")
THIS_PAGE = Phrases("""this~(?:page|site|article|post|copy|mirror|snapshot) reading~a~copy
    diese[rs]?~(?:seite|artikel|beitrag) cette~page cet~article esta~página questa~pagina deze~pagina
    эта~страница 本页 本文 このページ mirror(?:ed)? spiegel(?:server)? miroir espejo зеркало 镜像""")
SURE_COUNTER = Phrases(r"""(?:page~?)?views? viewed viewing likes? hits retweets upvotes min(?:ute)?s?~read
    reading~time visitor~(?:number|no|count|#) you~are~visitor found~this (?:users?|guests?|members?)~online
    (?:seiten)?aufrufe aufgerufen angesehen gelesen zugriffe (?:min\.?~|minuten~)?lesezeit besucher~nr
    vue?s? consultée? j['’]aime de~lecture vistas visto me~gusta de~lectura visualizzazioni visualizações
    weergaven bekeken visningar wyświetle[nń](?:ia)? просмотр(?:а|ов|ы)? 浏览 瀏覽 阅读 閱讀 点击 閲覧 조회
    görüntülenme 👁 ♥ ❤ 👍 💬 (?:hit|visitor)~counter people~are~looking claps thoughts?~on
    in~(?:your~)?(?:cart|basket)""")
COUNTER = Phrases("""visitors? visits? visited downloads? downloaded comments? repl(?:y|ies) responses?
    shares? shared votes? ratings reviews? readers? reads? followers? subscribers? online accessed besucher
    kommentare? bewertungen visiteurs? visites? commentaires? avis téléchargements? visitas? visitantes
    comentarios? descargas lecturas commenti comentários reacties комментари(?:й|я|ев|и) 评论 コメント
    댓글 seen cart basket warenkorb panier""")
AGO = Phrases("ago vor il~y~a hace fa há atrás geleden sedan temu önce назад 前 전")
JUST_NOW = frozenset(("s", "min", "h"))
FILLER = Phrases("""the this a an of on at in by to with is was has have been and last first originally page
    site article post document content file copy date time times so far today yesterday now total number
    there are items? people about all rights reserved utc gmt cet cest est pst t z k st nd rd th
    queries revision build
    diese[rs]? seite wurde zuletzt letzte am um uhr mal der die das den von bisher anzahl cette par le la
    les à été de du dernière fois esta página el se por última vez veces ultimo ultima il alle em laatst op
    om последн[ея]е в г раз 最后 最後 最終 时间 時間 日期 于 次 数 量 回 人 小时 钟 수 회 일 분""")
MACHINE = Phrases("""(?:session|request|trace|ray|visitor|correlation|sitzungs?|csrf)[-_~]?(?:id|token|key)
    session sitzung sesión token nonce sid phpsessid jsessionid your~ip(?:~address)?""")
SERVER = Phrases("served~(?:by|from) on~(?:host|node|server) (?:logged|signed)~in~as angemeldet~als")
REFERENCE = Phrases("""chapter section table figure fig example appendix part page § kapitel abschnitt tabelle
    abbildung seite chapitre tableau capítulo sección tabla figura глава раздел""")
VERSION = Phrases(
    "v version release documentation docs manual versión versione versão версия 版本 バージョン"
)
VERSION_NOTICE = re.compile(
    r"\b(?:latest|newest|current|old|older|outdated|previous|development|unreleased|aktuell(?:st)?e|neueste"
    r"|dernière|última)(?: \w+)? (?:versi[oó]n|release|documentation)"
)
