//! The clinic's own row, and its accounts.

use super::sql::rows;
use super::{Db, Result, random_bytes};
use crate::domain::{AccountId, DrawingStyle, Role};
use crate::measure::METHOD_VERSION;

rows! {
    #[derive(serde::Serialize)]
    pub struct Account {
        #[serde(skip)]
        pub id: AccountId,
        pub name: String,
        pub roles: Vec<Role> as json,
        pub is_disabled: bool,
        #[serde(skip)]
        pub theme: Option<String>,
        #[serde(skip)]
        pub drawing_style: Option<DrawingStyle>,
    }
}

impl Account {
    /// Any role but the rater's can look up whose recording it is, or what others graded.
    pub fn is_blind(&self) -> bool {
        self.roles == [Role::Rater]
    }
}

const ACCOUNTS: &str =
    "SELECT *, (SELECT json_group_array(role) FROM account_role WHERE account = account.id) AS roles FROM account";

impl Db<'_> {
    pub fn found_clinic(self, name: &str) -> Result<()> {
        self.run(
            "INSERT INTO clinic (id, name, method, secret) VALUES (1, ?, ?, ?)",
            (name, METHOD_VERSION, random_bytes::<32>()?),
        )
        .map(drop)
    }

    /// Whether the registry was last used with another version of the measures.
    pub fn adopt_method(self) -> Result<bool> {
        self.run("UPDATE clinic SET method = ?1 WHERE method <> ?1", [METHOD_VERSION])
    }

    pub fn clinic_name(self) -> Result<String> {
        self.value("SELECT name FROM clinic", ())
    }

    /// A key for one `purpose`, derived from the clinic's secret.
    pub fn secret_for(self, purpose: &str) -> Result<[u8; 32]> {
        Ok(blake3::derive_key(purpose, &self.value::<[u8; 32]>("SELECT secret FROM clinic", ())?))
    }

    pub fn accounts(self) -> Result<Vec<Account>> {
        self.all(&format!("{ACCOUNTS} ORDER BY name"), ())
    }

    pub fn account_named(self, name: &str) -> Result<Option<Account>> {
        Ok(self.accounts()?.into_iter().find(|account| account.name.to_lowercase() == name.trim().to_lowercase()))
    }

    pub fn account(self, id: AccountId) -> Result<Option<Account>> {
        self.first(&format!("{ACCOUNTS} WHERE id = ?"), [id])
    }

    pub fn add_account(self, name: &str, roles: &[Role]) -> Result<AccountId> {
        let id = self.value("INSERT INTO account (name) VALUES (?) RETURNING id", [name])?;
        self.set_roles(id, roles)?;
        Ok(id)
    }

    pub fn set_roles(self, id: AccountId, roles: &[Role]) -> Result<()> {
        self.run("DELETE FROM account_role WHERE account = ?", [id])?;
        roles.iter().try_for_each(|role| self.run("REPLACE INTO account_role VALUES (?, ?)", (id, role)).map(drop))
    }

    pub fn set_disabled(self, id: AccountId, is_disabled: bool) -> Result<()> {
        self.run("UPDATE account SET is_disabled = ? WHERE id = ?", (is_disabled, id)).map(drop)
    }

    /// `None` leaves a choice as it is.
    pub fn set_appearance(self, id: AccountId, theme: Option<&str>, style: Option<DrawingStyle>) -> Result<()> {
        let sql =
            "UPDATE account SET theme = coalesce(?, theme), drawing_style = coalesce(?, drawing_style) WHERE id = ?";
        self.run(sql, (theme, style, id)).map(drop)
    }
}
