use std::hash::Hash;

use indexmap::IndexMap;

/// Gathers the items with equal keys. Groups and their items keep the order of first appearance.
pub(crate) fn group_by<K: Hash + Eq, T>(
    items: impl IntoIterator<Item = T>,
    key: impl Fn(&T) -> K,
) -> IndexMap<K, Vec<T>> {
    let mut groups = IndexMap::<K, Vec<T>>::new();
    items.into_iter().for_each(|item| groups.entry(key(&item)).or_default().push(item));
    groups
}
