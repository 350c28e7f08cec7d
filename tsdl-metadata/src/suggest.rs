//! Likely fixes for misspelt names.

/// The candidate that `name` is most likely a misspelling of.
pub fn closest<'a>(name: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let (lowercase, tolerance) = (name.to_lowercase(), name.len().div_ceil(3).min(3));
    candidates
        .into_iter()
        .filter(|candidate| name.len() <= 256 && candidate.len().abs_diff(name.len()) <= tolerance)
        .map(|candidate| {
            (
                strsim::osa_distance(&lowercase, &candidate.to_lowercase()),
                candidate,
            )
        })
        .filter(|&(distance, _)| distance <= tolerance && distance < name.len())
        .min()
        .map(|(_, candidate)| candidate)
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
