//! Loads and pulls images into the engine, and removes unused ones.

use super::{Engine, PLATFORM};
use crate::image::Image;
use bollard::errors::Error::DockerResponseServerError;
use bollard::query_parameters::{
    CreateImageOptions, ImportImageOptions, InspectImageOptions, ListImagesOptions, RemoveImageOptions,
};
use futures_util::TryStreamExt;
use shipmatrix_cache::files;
use shipmatrix_model::{Result, compute_cache_key};
use std::path::Path;
use std::sync::PoisonError;
use std::time::Duration;
use std::{fmt, fs};

/// Holds one file per engine and loaded image, whose mtime is the time of last use.
const USAGE_BUCKET: &str = "engine-images";
/// Reloading an image takes only seconds.
const MAX_IDLE_TIME: Duration = Duration::from_hours(14 * 24);

fn format_tag(id: impl fmt::Display) -> String {
    format!("localhost/shipmatrix:{id}")
}

impl Engine {
    /// Loads `image` unless the engine has it, and returns its tag.
    pub fn load_image(&self, image: &Image) -> Result<String> {
        let tag = format_tag(image.id);
        let mut loaded = self.loaded_images.lock().unwrap_or_else(PoisonError::into_inner);
        if loaded.contains(&image.id) {
            return Ok(tag);
        }
        let engine_key = compute_cache_key(&(self.get_name(), &self.address));
        let usage_directory = self.cache.get_root().join(USAGE_BUCKET).join(engine_key.to_string());
        files::write_atomically(&usage_directory.join(image.id.to_string()), "")?;
        if self.inspect_diff_ids(&tag) != image.list_diff_ids() {
            (self.on_progress)(&format!("loading image {:.12} into {}", image.id, self.get_name()));
            match self.count_stored_layers(image)? {
                0 => self.upload_image(image, &tag, 0)?,
                // Some image stores require every layer, including those already stored.
                skip_count => {
                    self.upload_image(image, &tag, skip_count).or_else(|_| self.upload_image(image, &tag, 0))?
                }
            }
            self.remove_unused_images(&usage_directory);
        }
        loaded.insert(image.id);
        Ok(tag)
    }

    /// The engine refuses to remove an image that a container uses; the next load retries it.
    fn remove_unused_images(&self, usage_directory: &Path) {
        for entry in fs::read_dir(usage_directory).into_iter().flatten().flatten() {
            let idle_time =
                entry.metadata().and_then(|metadata| metadata.modified()).ok().and_then(|time| time.elapsed().ok());
            if idle_time.is_some_and(|idle_time| idle_time > MAX_IDLE_TIME) {
                let tag = format_tag(entry.file_name().display());
                let result = self.tokio.block_on(self.docker.remove_image(&tag, None::<RemoveImageOptions>, None));
                if matches!(result, Ok(_) | Err(DockerResponseServerError { status_code: 404, .. })) {
                    let _ = fs::remove_file(entry.path());
                }
            }
        }
    }

    fn upload_image(&self, image: &Image, tag: &str, skip_count: usize) -> Result<()> {
        self.upload_stream(
            "load the image",
            |writer| image.write_archive(tag, skip_count, writer),
            |body| {
                let options = ImportImageOptions { quiet: true, ..Default::default() };
                self.docker.import_image_stream(options, body, None).try_for_each(async |_| Ok(()))
            },
        )?;
        if self.inspect_diff_ids(tag) == image.list_diff_ids() {
            return Ok(());
        }
        Err(self.create_error("load the image", "its diff IDs differ from those uploaded"))
    }

    /// The longest prefix of the layers of `image` that another shipmatrix image in the engine has.
    fn count_stored_layers(&self, image: &Image) -> Result<usize> {
        let filters = Some([("label".into(), vec!["shipmatrix.image".into()])].into());
        let options = ListImagesOptions { filters, ..Default::default() };
        let expected = image.list_diff_ids();
        let others = self.call_api("list images", self.docker.list_images(Some(options)))?;
        let count_common =
            |id: &str| self.inspect_diff_ids(id).iter().zip(&expected).take_while(|(a, b)| a == b).count();
        Ok(others.iter().map(|other| count_common(&other.id)).max().unwrap_or(0))
    }

    fn inspect_diff_ids(&self, image: &str) -> Vec<String> {
        let details = self.tokio.block_on(self.docker.inspect_image(image, None::<InspectImageOptions>)).ok();
        details.and_then(|details| details.root_fs?.layers).unwrap_or_default()
    }

    /// Pulls an image unless the engine has it, and returns its environment variables.
    pub(super) fn pull_image(&self, image: &str) -> Result<Vec<String>> {
        let inspect =
            || self.call_api(&format!("find {image}"), self.docker.inspect_image(image, None::<InspectImageOptions>));
        let details = inspect().or_else(|_| {
            (self.on_progress)(&format!("pulling {image}"));
            let options =
                CreateImageOptions { from_image: Some(image.into()), platform: PLATFORM.into(), ..Default::default() };
            let progress = self.docker.create_image(Some(options), None, None);
            self.call_api(&format!("pull {image}"), progress.try_for_each(async |_| Ok(()))).map_err(|error| {
                error.with_hint("set SHIPMATRIX_FETCH_IMAGE to an image with apt-get and micromamba")
            })?;
            inspect()
        })?;
        Ok(details.config.and_then(|config| config.env).unwrap_or_default())
    }
}
