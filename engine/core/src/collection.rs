//! Typed records over one SQLite table: unique names, cascading deletes and keyset paging.

use rusqlite::{Connection, Params, ToSql, params};
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::paging::Cursor;
use crate::{Order, Page, PageRequest, StoreError};

/// `0` is the character after the slash.
const IN_FOLDER: &str = "coalesce(parent, '') = '' AND name >= ?2 || '/' AND name < ?2 || '0'";

/// A record that a [`Store`](crate::Store) keeps.
pub trait Resource: Serialize + DeserializeOwned {
    /// Names the collection. It is stored, so changing it changes the format.
    const KIND: &'static str;

    /// Unique across all kinds.
    fn id(&self) -> &str;

    /// The id of the record whose deletion deletes this one.
    fn parent(&self) -> Option<&str> {
        None
    }

    /// Unique among records of this kind and parent, and their order. `None` where names repeat.
    fn name(&self) -> Option<&str>;
}

/// An open transaction, which is rolled back when dropped. rusqlite's own parses `BEGIN` and
/// `ROLLBACK` anew each time, which costs as much as a lookup.
pub struct Tx<'a>(&'a Connection);

impl<'a> Tx<'a> {
    /// Adds a record. Callers look its name up first, to report a duplicate in their API's words.
    pub fn insert<R: Resource>(&self, record: &R) -> Result<(), StoreError> {
        self.save(
            "INSERT INTO resources (id, kind, parent, name, body) VALUES (?1, ?2, ?3, ?4, ?5)",
            record,
        )
    }

    /// Replaces the record that has this one's id.
    pub fn update<R: Resource>(&self, record: &R) -> Result<(), StoreError> {
        self.save(
            "UPDATE resources SET parent = ?3, name = ?4, body = ?5 WHERE id = ?1 AND kind = ?2",
            record,
        )
    }

    /// Deletes a record and all its descendants.
    pub fn delete<R: Resource>(&self, record: &R) -> Result<(), StoreError> {
        self.0.execute("DELETE FROM resources WHERE id = ?1", [record.id()])?;
        Ok(())
    }

    pub fn get<R: Resource>(&self, id: &str) -> Result<Option<R>, StoreError> {
        Ok(self.select("id = ?2", params![R::KIND, id])?.pop().map(|(_, record)| record))
    }

    pub fn find<R: Resource>(
        &self,
        parent: Option<&str>,
        name: &str,
    ) -> Result<Option<R>, StoreError> {
        let filter = "coalesce(parent, '') = ?2 AND name = ?3";
        let mut found = self.select(filter, params![R::KIND, parent.unwrap_or(""), name])?;
        Ok(found.pop().map(|(_, record)| record))
    }

    /// Every record of a kind, whatever its parent.
    pub fn all<R: Resource>(&self) -> Result<Vec<R>, StoreError> {
        let rows = self.select("true", [R::KIND])?;
        Ok(rows.into_iter().map(|(_, record)| record).collect())
    }

    /// A parent's records, by name and then by age.
    pub fn list<R: Resource>(&self, parent: Option<&str>) -> Result<Vec<R>, StoreError> {
        Ok(self.page(parent, &PageRequest::default())?.items)
    }

    /// One page of [`Tx::list`]. Records added or deleted between pages shift no others.
    pub fn page<R: Resource>(
        &self,
        parent: Option<&str>,
        request: &PageRequest,
    ) -> Result<Page<R>, StoreError> {
        self.page_where(parent, request, Order::Ascending, "", |_| true)
    }

    /// One page of the records that `keep` accepts. `filter` describes it, and binds the token.
    ///
    /// It reads from the index, from the token on, until the page is full: the records before and
    /// after it cost nothing.
    pub fn page_where<R: Resource>(
        &self,
        parent: Option<&str>,
        request: &PageRequest,
        order: Order,
        filter: &str,
        mut keep: impl FnMut(&R) -> bool,
    ) -> Result<Page<R>, StoreError> {
        let parent = parent.unwrap_or("");
        let listing = format!("{}/{parent}/{order:?}/{filter}", R::KIND);
        let mut last = Cursor::resume(listing, request.token.as_deref())?;
        let size = request.size.map_or(usize::MAX, |size| size.get() as usize);
        let (mut items, mut has_more) = (Vec::new(), false);
        self.scan(R::KIND, parent, order, &last.clone(), &mut |sequence, body| {
            let record: R = serde_json::from_str(body)?;
            if keep(&record) {
                has_more = items.len() == size;
                if !has_more {
                    last.name = record.name().map(Into::into);
                    last.sequence = sequence;
                    items.push(record);
                }
            }
            Ok(!has_more)
        })?;
        Ok(Page { items, next_token: has_more.then(|| last.token()).transpose()? })
    }

    /// How many records of a kind a parent has.
    pub fn count<R: Resource>(&self, parent: Option<&str>) -> Result<usize, StoreError> {
        let sql = "SELECT count(*) FROM resources WHERE kind = ?1 AND coalesce(parent, '') = ?2";
        let values = [R::KIND, parent.unwrap_or("")];
        let count: u32 = self.0.prepare_cached(sql)?.query_row(values, |row| row.get(0))?;
        Ok(count as usize)
    }

    /// Whether a record of any kind has this id.
    pub fn contains(&self, id: &str) -> Result<bool, StoreError> {
        Ok(self.0.prepare_cached("SELECT 1 FROM resources WHERE id = ?1")?.exists([id])?)
    }

    /// How many records without a parent have a name that starts with `folder` and a slash.
    pub fn count_named<R: Resource>(&self, folder: &str) -> Result<i64, StoreError> {
        let sql = format!("SELECT count(*) FROM resources WHERE kind = ?1 AND {IN_FOLDER}");
        Ok(self.0.prepare_cached(&sql)?.query_row([R::KIND, folder], |row| row.get(0))?)
    }

    /// Some of the records that [`Tx::count_named`] counts, for an API that pages by offset.
    pub fn slice_named<R: Resource>(
        &self,
        folder: &str,
        offset: i64,
        limit: i64,
    ) -> Result<Vec<R>, StoreError> {
        let filter = format!("{IN_FOLDER} ORDER BY name LIMIT ?3 OFFSET ?4");
        let rows = self.select(&filter, params![R::KIND, folder, limit, offset])?;
        Ok(rows.into_iter().map(|(_, record)| record).collect())
    }

    pub(crate) fn begin(connection: &'a mut Connection) -> Result<Self, StoreError> {
        connection.prepare_cached("BEGIN")?.execute([])?;
        Ok(Self(connection))
    }

    pub(crate) fn commit(self) -> Result<(), StoreError> {
        self.0.prepare_cached("COMMIT")?.execute([])?;
        Ok(())
    }

    fn save<R: Resource>(&self, sql: &str, record: &R) -> Result<(), StoreError> {
        let body = serde_json::to_string(record)?;
        let values = params![record.id(), R::KIND, record.parent(), record.name(), body];
        self.0.prepare_cached(sql)?.execute(values)?;
        Ok(())
    }

    /// Visits the rows after a cursor until `visit` answers false. Rows without a name precede the
    /// others. One query for both would sort them all, since a comparison with NULL has no range.
    fn scan(
        &self,
        kind: &str,
        parent: &str,
        order: Order,
        after: &Cursor,
        visit: &mut dyn FnMut(i64, &str) -> Result<bool, StoreError>,
    ) -> Result<(), StoreError> {
        let name = after.name.as_deref();
        let ranges: &[&str] = match (order, name, after.sequence) {
            (Order::Ascending, None, _) => &[
                "name IS NULL AND sequence > :sequence ORDER BY sequence",
                "name IS NOT NULL ORDER BY name",
            ],
            (Order::Ascending, Some(_), _) => &["name > :name ORDER BY name"],
            (Order::Descending, None, 0) => {
                &["name IS NOT NULL ORDER BY name DESC", "name IS NULL ORDER BY sequence DESC"]
            }
            (Order::Descending, None, _) => {
                &["name IS NULL AND sequence < :sequence ORDER BY sequence DESC"]
            }
            (Order::Descending, Some(_), _) => {
                &["name < :name ORDER BY name DESC", "name IS NULL ORDER BY sequence DESC"]
            }
        };
        for range in ranges {
            let mut statement = self.0.prepare_cached(&format!(
                "SELECT sequence, body FROM resources INDEXED BY names
                 WHERE kind = :kind AND coalesce(parent, '') = :parent AND {range}"
            ))?;
            let mut values: Vec<(&str, &dyn ToSql)> = vec![(":kind", &kind), (":parent", &parent)];
            let bounds: [(&str, &dyn ToSql); 2] =
                [(":name", &name), (":sequence", &after.sequence)];
            values.extend(bounds.into_iter().filter(|(parameter, _)| range.contains(parameter)));
            let mut rows = statement.query(&*values)?;
            while let Some(row) = rows.next()? {
                if !visit(row.get(0)?, row.get_ref(1)?.as_str().map_err(rusqlite::Error::from)?)? {
                    return Ok(());
                }
            }
        }
        Ok(())
    }

    /// Records with their sequence numbers. The first parameter is the kind.
    fn select<R: Resource>(
        &self,
        filter: &str,
        values: impl Params,
    ) -> Result<Vec<(i64, R)>, StoreError> {
        let sql = format!("SELECT sequence, body FROM resources WHERE kind = ?1 AND {filter}");
        let mut statement = self.0.prepare_cached(&sql)?;
        let rows = statement.query_map(values, |row| Ok((row.get(0)?, row.get(1)?)))?;
        rows.map(|row| {
            let (sequence, body): (i64, String) = row?;
            Ok((sequence, serde_json::from_str(&body)?))
        })
        .collect()
    }
}

impl Drop for Tx<'_> {
    fn drop(&mut self) {
        // SQLite has rolled back already after some errors, such as a full disk.
        if !self.0.is_autocommit() {
            self.0.prepare_cached("ROLLBACK").and_then(|mut it| it.execute([])).ok();
        }
    }
}

#[cfg(test)]
mod tests {
    use std::num::NonZeroU32;

    use serde::Deserialize;

    use super::*;
    use crate::Store;

    #[derive(Debug, PartialEq, Serialize, Deserialize)]
    struct Node {
        id: String,
        parent: Option<String>,
    }

    impl Resource for Node {
        const KIND: &'static str = "node";

        fn id(&self) -> &str {
            &self.id
        }

        fn parent(&self) -> Option<&str> {
            self.parent.as_deref()
        }

        fn name(&self) -> Option<&str> {
            Some(&self.id)
        }
    }

    fn node(id: &str, parent: Option<&str>) -> Node {
        Node { id: id.into(), parent: parent.map(Into::into) }
    }

    fn store_with(nodes: &[Node]) -> Store {
        let store = Store::in_memory().unwrap();
        store.write(|tx| nodes.iter().try_for_each(|node| tx.insert(node))).unwrap();
        store
    }

    fn two_after(token: Option<String>) -> PageRequest {
        PageRequest { size: NonZeroU32::new(2), token }
    }

    #[test]
    fn deleting_a_record_deletes_its_descendants() {
        let store = store_with(&[
            node("a", None),
            node("b", Some("a")),
            node("c", Some("b")),
            node("d", None),
        ]);
        store.write(|tx| tx.delete(&node("a", None))).unwrap();
        assert_eq!(store.read(|tx| tx.all::<Node>()).unwrap(), [node("d", None)]);
    }

    #[test]
    fn a_failed_transaction_changes_nothing() {
        let store = store_with(&[node("a", None)]);
        let outcome = store.write(|tx| {
            tx.insert(&node("b", None))?;
            tx.insert(&node("a", None))
        });
        assert!(outcome.is_err());
        assert_eq!(store.read(|tx| tx.get::<Node>("b")).unwrap(), None);
    }

    #[test]
    fn a_deletion_between_pages_skips_nothing() {
        let store = store_with(&["d", "b", "a", "c"].map(|id| node(id, None)));
        let first = store.read(|tx| tx.page::<Node>(None, &two_after(None))).unwrap();
        assert_eq!(first.items, [node("a", None), node("b", None)]);
        store.write(|tx| tx.delete(&node("b", None))).unwrap();
        let second = store.read(|tx| tx.page::<Node>(None, &two_after(first.next_token))).unwrap();
        assert_eq!(second.items, [node("c", None), node("d", None)]);
        assert_eq!(second.next_token, None);
    }

    #[test]
    fn a_filtered_listing_pages_backwards() {
        let store = store_with(&["a", "b", "c", "d", "e"].map(|id| node(id, None)));
        let page = |token| {
            let (request, keep) = (two_after(token), |node: &Node| node.id != "d");
            store.read(|tx| tx.page_where(None, &request, Order::Descending, "", keep)).unwrap()
        };
        let first = page(None);
        assert_eq!(first.items, [node("e", None), node("c", None)]);
        let second = page(first.next_token);
        assert_eq!(second.items, [node("b", None), node("a", None)]);
        assert_eq!(second.next_token, None);
    }

    #[test]
    fn a_token_is_bound_to_its_listing() {
        let store = store_with(&["a", "b", "c"].map(|id| node(id, None)));
        let first = store.read(|tx| tx.page::<Node>(None, &two_after(None))).unwrap();
        for token in [first.next_token, Some("nonsense".into())] {
            let outcome = store.read(|tx| tx.page::<Node>(Some("a"), &two_after(token)));
            assert!(matches!(outcome, Err(StoreError::PageToken)));
        }
    }
}
