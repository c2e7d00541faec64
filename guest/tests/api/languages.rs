//! Messages in other languages than English. The sentences are model-written.

use serde_json::json;
use tool_slimmer_guest::Reason;

use crate::common::{Ask, assert_holds, catalog, catalog_with, tool};

/// For each file of `data/languages/`: a greeting, a question about the weather, and a request to send mail.
const SENTENCES: [[&str; 4]; 34] = [
    ["ar", "مرحبا، كيف حالك؟", "كيف سيكون الطقس غدا", "أرسل بريدا إلكترونيا للمدير"],
    ["bg", "здравей, как си", "каква е прогнозата за утре", "изпрати имейла на шефа"],
    ["ca", "bon dia, gràcies", "plourà demà a Girona?", "envia un correu al cap"],
    ["cs", "ahoj, jak se máš", "jaké bude zítra počasí", "pošli šéfovi e-mail"],
    ["da", "hej, mange tak", "hvordan bliver vejret i morgen", "send en mail til chefen"],
    ["de", "guten Morgen!", "wie ist die Wettervorhersage für Bonn", "schick dem Chef eine Mail"],
    ["el", "καλημέρα, ευχαριστώ", "τι καιρό θα κάνει αύριο", "στείλε ένα email στον διευθυντή"],
    ["es", "hola, buenos días", "¿va a llover mañana?", "envía un correo a mi jefe"],
    ["fa", "سلام، ممنون", "فردا هوا چطوره", "یک ایمیل به مدیر بفرست"],
    ["fi", "hei, kiitos paljon", "millainen sää on huomenna", "lähetä pomolle sähköpostia"],
    ["fr", "bonjour, merci", "quelle est la météo demain", "envoie un courriel au patron"],
    ["he", "שלום, תודה רבה", "מה התחזית למחר", "שלח את המייל למנהל"],
    ["hi", "नमस्ते, धन्यवाद", "कल मौसम कैसा रहेगा", "मैनेजर को ईमेल भेजो"],
    ["hu", "szia, köszönöm", "milyen lesz holnap az időjárás", "küldj egy levelet a főnöknek"],
    ["id", "selamat pagi, terima kasih", "bagaimana cuacanya besok", "kirimkan surel ke atasan"],
    ["it", "ciao, grazie mille", "che meteo fa domani", "invia una mail al capo"],
    ["ja", "おはようございます", "明日の天気を教えて", "部長にメールを送って"],
    ["kk", "сәлем, рақмет", "ертең ауа райы қандай", "бастыққа хат жібер"],
    ["ko", "안녕하세요", "내일 날씨가 어때", "팀장님께 메일을 보내줘"],
    ["lt", "labas, ačiū", "koks rytoj bus oras", "išsiųsk vadovui laišką"],
    ["nb", "hei, tusen takk", "hvordan blir været i morgen", "send en e-post til sjefen"],
    ["nl", "goedemorgen, bedankt", "gaat het morgen regenen", "stuur een mailtje naar de baas"],
    ["pl", "cześć, dziękuję", "jaka będzie jutro pogoda", "wyślij maila do szefa"],
    ["pt", "bom dia, obrigado", "vai chover amanhã?", "manda um email para o chefe"],
    ["ro", "bună, mulțumesc", "cum va fi vremea mâine", "trimite un mail șefului"],
    ["ru", "привет, спасибо", "что там с погодой завтра", "отправь письмо начальнику"],
    ["sk", "ahoj, ďakujem", "aké bude zajtra počasie", "pošli šéfovi mail"],
    ["sr", "zdravo, hvala", "kakva je prognoza za sutra", "пошаљи мејл шефу"],
    ["sv", "hej, tack så mycket", "hur blir vädret i morgon", "skicka ett mejl till chefen"],
    ["th", "สวัสดีครับ", "พรุ่งนี้อากาศเป็นอย่างไร", "ส่งอีเมลถึงหัวหน้า"],
    ["tr", "merhaba, teşekkürler", "yarın hava nasıl olacak", "müdüre bir e-posta gönder"],
    ["uk", "привіт, дякую", "яка завтра буде погода", "надішли листа керівнику"],
    ["vi", "xin chào, cảm ơn", "thời tiết ngày mai thế nào", "gửi thư cho sếp"],
    ["zh", "你好，谢谢", "明天会下雨吗", "给经理发一封邮件"],
];

#[test]
fn every_language_has_its_sentences() {
    let files = std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/data/languages")).unwrap();
    assert_eq!(files.count(), SENTENCES.len());
}

#[test]
fn a_greeting_selects_nothing_and_a_request_finds_its_tool() {
    let catalog = catalog(json!({"top_k": 3}));
    let mut wrong = Vec::new();
    for [_, greeting, weather, mail] in SENTENCES {
        wrong.extend((catalog.reason(greeting) != Reason::LowInformationQuery).then_some(greeting));
        for (message, name) in [(weather, "mcp__meteo__get_forecast"), (mail, "mcp__mail__send_email")] {
            wrong.extend((!catalog.names(message).iter().any(|found| found == name)).then_some(message));
        }
    }
    assert!(wrong.is_empty(), "{wrong:?}");
}

#[test]
fn a_noun_is_found_inside_a_compound() {
    let catalog = catalog(json!({"top_k": 2}));
    assert_holds(&catalog.names("wo ist die Handwerkerrechnung"), "mcp__billing__refund_invoice");
}

#[test]
fn an_english_word_is_not_taken_for_a_foreign_one() {
    let more = [tool("restart_pod", "a", ""), tool("empty_bin", "b", ""), tool("roll_die", "c", "")];
    let catalog = catalog_with(&more, json!({"top_k": 1}));
    for (message, name) in [("pod", "restart_pod"), ("the bin", "empty_bin"), ("a die", "roll_die")] {
        assert_eq!(catalog.names(message), [name]);
    }
}
