//! Adapts blocking readers and writers to the engine's async streams, with bounded buffering.

use super::Engine;
use bollard::errors::Error as ApiError;
use bytes::{Buf, Bytes};
use futures_util::stream::{self, BoxStream, Stream, StreamExt};
use shipmatrix_model::Result;
use std::io::{self, BufWriter, Read, Write};
use std::thread;
use tokio::sync::mpsc;

const CHUNK_SIZE: usize = 1 << 20;

pub type Body = BoxStream<'static, io::Result<Bytes>>;

struct ChannelWriter(mpsc::Sender<io::Result<Bytes>>);

impl Write for ChannelWriter {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.blocking_send(Ok(Bytes::copy_from_slice(bytes))).map_err(|_| io::ErrorKind::BrokenPipe)?;
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

struct StreamReader<'a, S> {
    engine: &'a Engine,
    stream: S,
    chunk: Bytes,
}

impl<S: Stream<Item = Result<Bytes, ApiError>> + Unpin> Read for StreamReader<'_, S> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while self.chunk.is_empty() {
            match self.engine.tokio.block_on(self.stream.next()) {
                Some(chunk) => self.chunk = chunk.map_err(io::Error::other)?,
                None => return Ok(0),
            }
        }
        (&mut self.chunk).reader().read(buffer)
    }
}

impl Engine {
    /// Sends a request whose body is the output of `write`.
    pub(super) fn upload_stream<F: Future<Output = Result<(), ApiError>>>(
        &self,
        action: &str,
        write: impl FnOnce(&mut dyn Write) -> io::Result<()> + Send,
        send_request: impl FnOnce(Body) -> F,
    ) -> Result<()> {
        let (sender, mut receiver) = mpsc::channel(4);
        thread::scope(|scope| {
            let writer = scope.spawn(move || {
                let mut buffered = BufWriter::with_capacity(CHUNK_SIZE, ChannelWriter(sender.clone()));
                // Forward the error, so that the engine rejects the truncated body.
                write(&mut buffered).and_then(|()| buffered.flush()).inspect_err(|error| {
                    let _ = sender.blocking_send(Err(error.kind().into()));
                })
            });
            let result = self
                .call_api(action, send_request(stream::poll_fn(move |context| receiver.poll_recv(context)).boxed()));
            match writer.join().expect("the writer does not panic") {
                Err(cause) if cause.kind() != io::ErrorKind::BrokenPipe => Err(self.create_error(action, cause)),
                _ => result,
            }
        })
    }

    pub(super) fn download_stream(&self, stream: impl Stream<Item = Result<Bytes, ApiError>>) -> impl Read {
        StreamReader { engine: self, stream: Box::pin(stream), chunk: Bytes::new() }
    }
}
