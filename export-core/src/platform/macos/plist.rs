//! Writes XML property lists as text, one value at a time: `CodeResources` may list 100,000 files.

use base64::prelude::{BASE64_STANDARD, Engine};

/// One value, as XML.
pub struct Value(String);

pub fn encode_string(text: &str) -> Value {
    Value(format!("<string>{}</string>", escape_xml(text)))
}

pub fn encode_data(bytes: &[u8]) -> Value {
    Value(format!("<data>{}</data>", BASE64_STANDARD.encode(bytes)))
}

pub fn encode_real(number: u32) -> Value {
    Value(format!("<real>{number}</real>"))
}

pub fn encode_boolean(value: bool) -> Value {
    Value(format!("<{value}/>"))
}

pub fn encode_array(items: impl IntoIterator<Item = Value>) -> Value {
    Value(format!("<array>{}</array>", items.into_iter().map(|item| item.0).collect::<String>()))
}

pub fn encode_dict<'a>(entries: impl IntoIterator<Item = (&'a str, Value)>) -> Value {
    let mut xml = String::from("<dict>\n");
    for (key, Value(mut value)) in entries {
        xml.extend(["<key>", &escape_xml(key), "</key>"]);
        // The shorter string is inserted into the longer, so that a large file list is never in memory twice.
        if value.len() > xml.len() {
            value.insert_str(0, &xml);
            xml = value;
        } else {
            xml += &value;
        }
        xml.push('\n');
    }
    Value(xml + "</dict>")
}

pub fn encode_document(Value(mut xml): Value) -> Vec<u8> {
    const START: &str = r#"<?xml version="1.0" encoding="UTF-8"?>
<!DOCTYPE plist PUBLIC "-//Apple//DTD PLIST 1.0//EN" "http://www.apple.com/DTDs/PropertyList-1.0.dtd">
<plist version="1.0">
"#;
    xml.insert_str(0, START);
    (xml + "\n</plist>\n").into_bytes()
}

fn escape_xml(text: &str) -> String {
    text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;")
}
