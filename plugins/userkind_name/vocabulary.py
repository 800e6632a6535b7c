"""The words of names that the table of frequencies lacks: titles, firms' words and the like."""

import gzip
from enum import IntFlag
from functools import cache
from importlib.resources import files

from userkind.plugin import word_key
from userkind_name.scripts import spell


class Role(IntFlag):
    TITLE = 1
    FEMALE = 2
    MALE = 4
    SUFFIX = 8
    FILLER = 16
    LINK = 32
    FIRM = 64
    PLAIN = 128  # an English word that is no common given name or surname
    NO_NAME = TITLE | SUFFIX | FILLER | LINK | FIRM
    ANY = NO_NAME | FEMALE | MALE | PLAIN


_WORDS = {
    Role.TITLE: """dr doctor prof professor rev revd reverend pastor rabbi imam bishop coach chef
        dj mx capt captain col sgt lt judge hon cllr councillor councilor mayor gov governor sen
        senator rep representative speaker minister ambassador amb author engr adv atty
        secretary commissioner president premier chancellor sheriff""",
    Role.TITLE | Role.FEMALE: """mrs ms miss madam madame mme mlle dame baroness frau sra srta
        senora dra smt sister auntie congresswoman councilwoman assemblywoman chairwoman""",
    Role.TITLE | Role.MALE: """mr mister sir monsieur herr senor shri uncle fr father brother
        congressman councilman assemblyman""",
    Role.SUFFIX: """jr jnr ii iii phd md dds dvm rn rd rdn mph msc mba cpa esq obe mbe cbe frs mp
        mep msp mla""",
    Role.FILLER: "the its itz im iam just real official not hey hi only little lil state us",
    Role.LINK: "and of for at against",
    # Arabic and Hebrew leave vowels out, so their commonest given names are known by heart.
    Role.FEMALE: """فاطمة عائشة مريم زينب خديجة سارة سارا نورة نورا ليلى ليلا هدى منى أمل ريم رنا
        دينا ياسمين سلمى هند آية أسماء إيمان حنان سعاد سميرة لينا مها نادية هبة رانيا شيماء دعاء
        زهراء زهرة زهرا رقية جميلة لطيفة لمى شهد ندى هالة سمر سحر عبير غادة نجلاء أميرة إسراء رشا
        مروة بشرى نهى سناء وفاء رغد روان معصومة نرگس شیرین مهسا نسرین نازنین پریسا الهام فرشته نگار
        שרה רחל לאה רבקה מרים חנה אסתר מיכל יעל תמר נועה מאיה שירה רות דנה ענת איילת אורית הילה
        ליאת נעמה אפרת מירב קרן רונית סיגל טלי גלית מיטל הדס אביגיל תהילה אילנה דפנה""",
    Role.MALE: """محمد أحمد علي حسن حسين محمود مصطفى إبراهيم يوسف عمر خالد عبد عبدالله عبدالرحمن
        عبدالعزيز سعد سعيد سلمان سلطان فهد فيصل ناصر طارق كريم ياسر وليد هشام أيمن سامي عادل ماجد
        صالح حمزة بلال عثمان إسماعيل عباس جعفر أسامة أنس زياد نايف بندر تركي مشعل عمرو حسام أشرف
        رامي نبيل هاني جمال أبو رضا مهدي أمير حميد مجيد محسن مرتضى فرهاد بابک آرش داریوش
        דוד משה יוסף אברהם יעקב יצחק מיכאל אייל איתי עמוס יונתן יוסי אבי חיים שלמה מאיר אליהו
        בנימין גיא אלון עידו יואב אסף ניר רן אורן ערן אמיר עמיר יאיר אריה מרדכי גלעד איתן""",
    # A common surname (Hall, Church, Bank, Law) is left to the learned features.
    Role.FIRM: """inc llc llp ltd limited plc corp corporation gmbh co company group holdings
        partners associates sons bros consulting solutions services systems technologies software
        labs industries international global agency studio studios productions records
        entertainment media news daily times journal gazette tribune herald magazine mag radio fm
        tv press publishing books podcast network networks online com org app university college
        school schools academy institute institut laboratory center centre library museum gallery
        theatre theater orchestra festival conference summit expo awards foundation fund trust
        charity association assoc society alliance coalition federation union council committee
        commission caucus party campaign movement project initiative programme program forum
        community club team fc united athletics league department dept ministry office bureau
        authority government county district police hospital clinic health healthcare dental
        pharmacy insurance realty properties estates homes financial investments motors airlines
        hotel hotels resort restaurant cafe bistro grill bakery brewery brewing winery vineyards
        kitchen pizza foods catering farms market store stores shop boutique salon spa jewelers
        jewellery apparel clothing cosmetics designs events tours fitness gym jobs deals updates
        universidad universite universitat fundacion fondation asociacion noticias revista
        verein stiftung""",
}


@cache
def roles() -> dict[int, int]:
    plain = gzip.decompress(files(__package__).joinpath("plain_words.txt.gz").read_bytes())
    return dict.fromkeys(map(word_key, plain.decode().split()), int(Role.PLAIN)) | {
        word_key("".join(map(spell, word))): int(role)
        for role, words in _WORDS.items()
        for word in words.split()
    }
