//! Readers that the archive walker decompresses through.

use shipmatrix_payload::FileReader;
use std::io::{self, BufReader, Read, Seek};
use std::sync::mpsc::{Receiver, sync_channel};
use std::thread;

pub const BUFFER_SIZE: usize = 256 * 1024;

/// Runs `consume` on the bytes of `reader`, which another thread reads ahead, so that inflating and hashing overlap.
pub fn read_ahead<T>(mut reader: impl Read + Send, consume: impl FnOnce(&mut dyn Read) -> T) -> T {
    let (sender, chunks) = sync_channel(4);
    thread::scope(|scope| {
        scope.spawn(move || {
            loop {
                let mut chunk = vec![0; BUFFER_SIZE];
                let result = reader.read(&mut chunk).inspect(|&length| chunk.truncate(length));
                let is_last = !matches!(result, Ok(1..));
                if sender.send(result.map(|_| chunk)).is_err() || is_last {
                    break;
                }
            }
        });
        consume(&mut ChannelReader { chunks, chunk: io::Cursor::default() })
    })
}

struct ChannelReader {
    chunks: Receiver<io::Result<Vec<u8>>>,
    chunk: io::Cursor<Vec<u8>>,
}

impl Read for ChannelReader {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.chunk.position() == self.chunk.get_ref().len() as u64 {
            self.chunk = io::Cursor::new(self.chunks.recv().unwrap_or(Ok(Vec::new()))?);
        }
        self.chunk.read(buffer)
    }
}

/// A buffered reader that each thread can have its own copy of.
pub struct CloneableReader(pub BufReader<FileReader>);

impl Clone for CloneableReader {
    fn clone(&self) -> Self {
        Self(BufReader::new(self.0.get_ref().clone()))
    }
}

impl Read for CloneableReader {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.0.read(buffer)
    }
}

impl Seek for CloneableReader {
    fn seek(&mut self, to: io::SeekFrom) -> io::Result<u64> {
        self.0.seek(to)
    }

    fn stream_position(&mut self) -> io::Result<u64> {
        self.0.stream_position()
    }
}
