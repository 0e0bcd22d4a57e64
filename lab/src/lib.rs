//! The lab: one self-contained web page that shows a recorded run.
//!
//! The page's code is the TypeScript in `web/`. `npm run build` bundles that into `dist/`, which is committed, so
//! that building minicuda needs no Node.
//!
//! The report goes in compressed, and as base64. Nothing that a user wrote is ever part of the page's markup.

#![forbid(unsafe_code)]

use std::io::Write;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use flate2::Compression;
use flate2::write::GzEncoder;

const SCRIPT: &str = include_str!("../dist/lab.js");
const STYLE: &str = include_str!("../dist/lab.css");

/// How a page learns that there is a newer one.
pub struct Watch {
    /// The name of a script beside it.
    pub stamp: String,
    pub version: u128,
}

impl Watch {
    /// What that script must hold.
    pub fn script(&self) -> String {
        format!("window.labVersion = \"{}\";\n", self.version)
    }
}

/// `report` is JSON, as `web/report.ts` describes it.
pub fn page(report: &str, watch: Option<Watch>) -> String {
    let mut packer = GzEncoder::new(Vec::new(), Compression::default());
    let packed =
        packer.write_all(report.as_bytes()).and_then(|()| packer.finish()).expect("a Vec takes any bytes");
    let (scripts, attributes) = match watch {
        Some(Watch { stamp, version }) => (
            " 'self' file:",
            format!(r#" data-stamp="{}" data-version="{version}""#, BASE64_STANDARD.encode(stamp)),
        ),
        None => Default::default(),
    };
    format!(
        r#"<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; script-src 'unsafe-inline'{scripts}; style-src 'unsafe-inline'; img-src data:">
<title>minicuda lab</title>
<link rel="icon" href="data:,">
<style>{STYLE}</style>
</head>
<body>
<div id="app"><noscript>This page needs JavaScript.</noscript></div>
<script id="report" type="text/plain"{attributes}>{}</script>
<script>{SCRIPT}</script>
</body>
</html>
"#,
        BASE64_STANDARD.encode(packed)
    )
}
