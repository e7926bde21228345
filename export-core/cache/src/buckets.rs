//! Identifies the buckets that shipmatrix created. The cache root may also contain other files.

use super::{Cache, LOCKS};
use std::fs::File;
use std::path::PathBuf;

/// The buckets that caches had before buckets were marked.
const UNMARKED_BUCKETS: &str = "bindgen-locks-v1 clients-v1 cook-logs-v1 cooked-v1 crates-v2 deflate-v1 downloads-v1 \
    engines-v1 exports-v1 generated-v1 graphs-v1 hashes-v1 host-cargo-v1 inventories-v1 launcher-notices-v1 \
    launcher-v1 layers-v1 owners-v1 packages-v1 reads-v1 roots-v1 steam-v1 toolchain-v1 unpinned-v1 web-v1 \
    wine-prefixes-v1 work-v3";

impl Cache {
    fn get_marker_path(&self, bucket: &str) -> PathBuf {
        self.root.join(LOCKS).join(format!("{bucket}.bucket"))
    }

    /// Records that shipmatrix writes to `bucket`. One that cannot be marked is never pruned.
    pub(super) fn mark_bucket(&self, bucket: &str) {
        let mut marked = self.marked_buckets.lock().expect("marking does not panic");
        if !marked.contains(bucket) {
            marked.insert(bucket.into());
            let _ = self.create_subdirectory(LOCKS).map(|_| File::create_new(self.get_marker_path(bucket)));
        }
    }

    pub(super) fn is_own_bucket(&self, name: &str) -> bool {
        UNMARKED_BUCKETS.split(' ').any(|bucket| bucket == name) || self.get_marker_path(name).is_file()
    }
}
