//! Turns a pasted ADO.NET connection string into a URL and a password.

use connection_string::AdoNetString;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};

use crate::{DbError, Result, Target};

const RESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'.').remove(b'-').remove(b'_');

pub struct Converted {
    pub url: String,
    pub password: Option<String>,
    /// Keys that have no meaning here.
    pub ignored: Vec<String>,
}

pub fn convert(text: &str) -> Result<Converted> {
    // The parser's own error may quote the password.
    let mut pairs: AdoNetString = text
        .trim()
        .parse()
        .map_err(|_| DbError::invalid("This is not an ADO.NET connection string, such as Server=db;Database=dw"))?;
    let mut take = |keys: &[&str]| keys.iter().filter_map(|key| pairs.remove(*key)).last();
    let is_on = |value: Option<String>| value.is_some_and(|v| ["true", "yes", "sspi"].contains(&&*v.to_lowercase()));
    let encode = |part: &str| utf8_percent_encode(part, RESERVED).to_string();

    let server = take(&["server", "data source", "address", "addr", "network address"])
        .ok_or_else(|| DbError::invalid("The connection string has no Server or Data Source"))?;
    let server = server.strip_prefix("tcp:").unwrap_or(&server);
    let (server, port) = server.split_once(',').map_or((server, String::new()), |(s, p)| (s, format!(":{}", p.trim())));
    let (host, instance) = server.trim().split_once('\\').map_or((server.trim(), None), |(h, i)| (h, Some(i)));
    let host = if [".", "(local)"].contains(&host) { "localhost" } else { host };

    let mut options = Vec::from_iter(instance.map(|name| format!("instance={}", encode(name))));
    if is_on(take(&["integrated security", "trusted_connection"])) {
        options.push("auth=windows".to_owned());
    }
    if take(&["authentication"]).is_some_and(|mode| mode.to_lowercase().starts_with("active")) {
        options.push("auth=token".to_owned());
    }
    if is_on(take(&["trustservercertificate", "trust server certificate"])) {
        options.push("trust_server_certificate=true".to_owned());
    }
    match take(&["encrypt"]).unwrap_or_default().to_lowercase().as_str() {
        "false" | "no" | "optional" => options.push("encrypt=login".to_owned()),
        "strict" => options.push("encrypt=strict".to_owned()),
        _ => {}
    }
    let certificate_name = take(&["hostnameincertificate", "host name in certificate"]);
    options.extend(certificate_name.map(|name| format!("hostname_in_certificate={}", encode(&name))));

    let user = take(&["user id", "uid", "user"]).map(|user| encode(&user) + "@").unwrap_or_default();
    let database = encode(&take(&["database", "initial catalog"]).unwrap_or_default());
    let password = take(&["password", "pwd"]);
    let query = if options.is_empty() { String::new() } else { format!("?{}", options.join("&")) };
    let url = format!("sqlserver://{user}{}{port}/{database}{query}", encode(host));
    Target::parse(&url)?;
    let mut ignored: Vec<String> = pairs.keys().cloned().collect();
    ignored.sort();
    Ok(Converted { url, password, ignored })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_password_is_taken_out_of_the_url() {
        let converted = convert(
            "Server=tcp:db.example.com,1444;Initial Catalog=my dw;User ID=etl;Password='a;b';\
             TrustServerCertificate=True;Pooling=false;",
        )
        .unwrap();
        assert_eq!(converted.url, "sqlserver://etl@db.example.com:1444/my%20dw?trust_server_certificate=true");
        assert_eq!(converted.password.as_deref(), Some("a;b"));
        assert_eq!(converted.ignored, ["pooling"]);
    }

    #[test]
    fn a_named_instance_with_windows_authentication_carries_over() {
        let converted = convert(r"Data Source=.\SQLEXPRESS;Database=dw;Integrated Security=SSPI").unwrap();
        assert_eq!(converted.url, "sqlserver://localhost/dw?instance=SQLEXPRESS&auth=windows");
    }
}
