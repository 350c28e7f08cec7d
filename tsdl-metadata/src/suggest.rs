//! Likely fixes for misspelt names.

/// A longer name gets no suggestion, since comparing takes the square of its length.
const MAX_NAME_BYTES: usize = 256;

/// The candidate that `name` is most likely a misspelling of.
pub fn closest<'a>(name: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    if name.len() > MAX_NAME_BYTES {
        return None;
    }
    let lowercase = name.to_lowercase();
    let tolerance = name.len().div_ceil(3).min(3);
    let with_distance = |candidate: &'a str| {
        let distance = strsim::osa_distance(&lowercase, &candidate.to_lowercase());
        (distance, candidate)
    };
    let (_, closest) = candidates
        .into_iter()
        .filter(|candidate| candidate.len().abs_diff(name.len()) <= tolerance)
        .map(with_distance)
        .filter(|&(distance, _)| distance <= tolerance && distance < name.len())
        .min()?;
    Some(closest)
}

/// Help that names the closest candidate, or else says `otherwise`.
pub(crate) fn help<'a>(
    name: &str,
    candidates: impl IntoIterator<Item = &'a str>,
    otherwise: &str,
) -> String {
    closest(name, candidates).map_or_else(
        || otherwise.to_owned(),
        |candidate| format!("did you mean `{candidate}`?"),
    )
}
