//! Detached Authenticode signatures. Signing sets two header fields and appends a table; with those three, a
//! rebuild reproduces the signed file without the key.

use super::image::Headers;
use crate::content::{Part, le, map_file};
use crate::request::Signer;
use base64::prelude::{BASE64_STANDARD, Engine};
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use shipmatrix_cache::files;
use shipmatrix_model::{Digest, Error, ErrorCode, Result};
use std::fs::File;
use std::io::{self, Cursor, Read, Seek, SeekFrom, Write};
use std::path::Path;

/// A file's hash and size.
pub type Fingerprint = (Digest, u64);

const FORMAT: u32 = 1;
/// Real tables have tens of kilobytes.
const MAX_TABLE_SIZE: u64 = 16 << 20;

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Signature {
    format: u32,
    unsigned_sha256: Digest,
    /// A multiple of 8, as all our executables are, so the table follows directly.
    unsigned_size: u32,
    signed_sha256: Digest,
    checksum: u32,
    #[serde(serialize_with = "to_base64", deserialize_with = "from_base64")]
    table: Vec<u8>,
}

impl Signature {
    /// Calls `signer` on `path`, and verifies that it only appended a signature.
    pub fn sign_file(path: &Path, (unsigned_sha256, size): Fingerprint, signer: Signer) -> Result<Self> {
        let create_error = |problem: &str| {
            let name = path.file_name().unwrap_or_default().display();
            Error::failed(ErrorCode::SignFailed, format!("the signer {problem} {name}"))
                .with_hint("the command must add an Authenticode signature to {file}, in place")
        };
        signer(path)?;
        let bytes = map_file(path).map_err(|_| create_error("removed"))?;
        let headers = Headers::parse(&bytes).map_err(|_| create_error("damaged"))?;
        if headers.certificates[1] == 0 {
            return Err(create_error("left no signature on"));
        }
        let table = bytes.get(size as usize..).filter(|table| table.len() as u64 <= MAX_TABLE_SIZE);
        let table = table.filter(|table| headers.certificates.map(u64::from) == [size, table.len() as u64]);
        let table = table.ok_or_else(|| create_error("changed the size of"))?.to_vec();
        let (checksum_offset, certificates_offset) = (headers.get_checksum_offset(), headers.get_certificates_offset());
        let checksum =
            scroll::Pread::pread_with(&bytes[..], checksum_offset, scroll::LE).map_err(|_| create_error("damaged"))?;

        let mut head = bytes[..certificates_offset + 8].to_vec();
        head[checksum_offset..][..4].fill(0);
        head[certificates_offset..].fill(0);
        let mut file = File::open(path).map_err(Error::from_io("read", path))?;
        file.seek(SeekFrom::Start(head.len() as u64)).map_err(Error::from_io("read", path))?;
        if Digest::from_reader(head.chain(file).take(size)).map_err(Error::from_io("read", path))?.0 != unsigned_sha256
        {
            return Err(create_error("changed the contents of"));
        }
        let signed_sha256 = files::hash_file(path)?.0;
        Ok(Self { format: FORMAT, unsigned_sha256, unsigned_size: size as u32, signed_sha256, checksum, table })
    }

    /// Attaches the signature kept at `detached` to the file that it was made for.
    pub fn attach_to_file(detached: &Path, path: &Path, unsigned: Fingerprint) -> Result<Self> {
        let create_error = |problem: &dyn std::fmt::Display| {
            Error::failed(ErrorCode::SignFailed, format!("cannot attach {}: {problem}", detached.display()))
        };
        let reader =
            io::BufReader::new(File::open(detached).map_err(|cause| create_error(&cause))?.take(2 * MAX_TABLE_SIZE));
        let signature: Self = serde_json::from_reader(reader).map_err(|cause| create_error(&cause))?;
        if signature.format != FORMAT {
            return Err(create_error(&format_args!("it has format version {}", signature.format)));
        }
        if (signature.unsigned_sha256, signature.unsigned_size.into()) != unsigned {
            return Err(create_error(&"it was made for other bytes").with_hint("the rebuild differs from the release"));
        }
        let fields = signature.list_header_patches(&map_file(path)?);
        let write = || {
            let mut file = File::options().write(true).open(path)?;
            apply_patches(&mut file, &fields)?;
            file.seek(SeekFrom::End(0))?;
            file.write_all(&signature.table)
        };
        write().map_err(Error::from_io("write", path))?;
        if files::hash_file(path)? == signature.get_signed_fingerprint() {
            Ok(signature)
        } else {
            Err(create_error(&"it is damaged"))
        }
    }

    /// As `attach_to_file`, for a single-file executable that is still a list of parts.
    pub fn attach_to_parts(self, parts: &mut Vec<Part>) {
        if let Some(Part::Bytes(launcher)) = parts.first_mut() {
            let fields = self.list_header_patches(launcher);
            apply_patches(&mut Cursor::new(launcher.to_mut()), &fields).expect("writing to memory succeeds");
        }
        parts.push(self.table.into());
    }

    /// The offsets and values of the header fields to set.
    fn list_header_patches(&self, unsigned: &[u8]) -> [(usize, Vec<u8>); 2] {
        let headers = Headers::parse(unsigned).expect("we wrote these headers");
        let table = le![self.unsigned_size, self.table.len() as u32];
        [(headers.get_checksum_offset(), le![self.checksum]), (headers.get_certificates_offset(), table)]
    }

    pub fn get_signed_fingerprint(&self) -> Fingerprint {
        (self.signed_sha256, u64::from(self.unsigned_size) + self.table.len() as u64)
    }

    pub fn to_bytes(&self) -> Vec<u8> {
        (serde_json::to_string_pretty(self).expect("a signature is plain data") + "\n").into_bytes()
    }
}

fn apply_patches(file: &mut (impl Write + Seek), fields: &[(usize, Vec<u8>)]) -> io::Result<()> {
    fields
        .iter()
        .try_for_each(|(offset, value)| file.seek(SeekFrom::Start(*offset as u64)).and_then(|_| file.write_all(value)))
}

fn to_base64<S: Serializer>(bytes: &[u8], serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_str(&BASE64_STANDARD.encode(bytes))
}

fn from_base64<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<u8>, D::Error> {
    BASE64_STANDARD.decode(String::deserialize(deserializer)?).map_err(serde::de::Error::custom)
}
