mod corruption;
mod draft;
mod round_trip;
mod version_1;
