//! The inventory behind `axum_basic` and `actix_basic`. It knows nothing about tools.

use std::sync::{Arc, Mutex};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(Clone, Serialize, JsonSchema)]
pub(crate) struct Item {
    id: u64,
    name: String,
    quantity: u32,
    /// Who last changed the quantity.
    counted_by: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
pub(crate) struct NewItem {
    /// What the item is called.
    name: String,
    /// How many are in stock.
    quantity: u32,
}

#[derive(Deserialize, JsonSchema)]
pub(crate) struct Filter {
    /// List only the items whose name contains this.
    search: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
pub(crate) struct Count {
    /// How many are in stock now.
    quantity: u32,
}

#[derive(Clone, Default)]
pub(crate) struct Stock(Arc<Mutex<(u64, Vec<Item>)>>);

impl Stock {
    pub(crate) fn list(&self, filter: &Filter) -> Vec<Item> {
        let wanted = filter.search.as_deref().unwrap_or_default().to_lowercase();
        self.0
            .lock()
            .unwrap()
            .1
            .iter()
            .filter(|item| item.name.to_lowercase().contains(&wanted))
            .cloned()
            .collect()
    }

    pub(crate) fn add(&self, NewItem { name, quantity }: NewItem) -> Item {
        let (last_id, items) = &mut *self.0.lock().unwrap();
        *last_id += 1;
        let item = Item {
            id: *last_id,
            name,
            quantity,
            counted_by: None,
        };
        items.push(item.clone());
        item
    }

    pub(crate) fn get(&self, id: u64) -> Option<Item> {
        self.0
            .lock()
            .unwrap()
            .1
            .iter()
            .find(|item| item.id == id)
            .cloned()
    }

    pub(crate) fn recount(&self, id: u64, count: &Count, by: String) -> Option<Item> {
        let (_, items) = &mut *self.0.lock().unwrap();
        let item = items.iter_mut().find(|item| item.id == id)?;
        (item.quantity, item.counted_by) = (count.quantity, Some(by));
        Some(item.clone())
    }

    /// Walks the shelves, which takes a while, and tells how many are done.
    pub(crate) async fn audit(&self, report: impl Fn(u64, u64)) -> String {
        const SHELVES: u64 = 5;
        for done in 1..=SHELVES {
            tokio::time::sleep(std::time::Duration::from_millis(400)).await;
            report(done, SHELVES);
        }
        format!(
            "All {} items are where they belong.",
            self.0.lock().unwrap().1.len()
        )
    }

    pub(crate) fn clear(&self) -> String {
        format!(
            "Removed {} items.",
            std::mem::take(&mut self.0.lock().unwrap().1).len()
        )
    }

    pub(crate) fn remove(&self, id: u64) -> Option<Item> {
        self.0
            .lock()
            .unwrap()
            .1
            .extract_if(.., |item| item.id == id)
            .next()
    }
}
