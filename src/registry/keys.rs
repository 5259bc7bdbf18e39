//! The `keys` file: the database key, sealed once for each password that may open it.
//!
//! A password gives an X25519 key pair through Argon2id. Only the public half is stored, so the database key can be
//! sealed anew without anyone's password.

use std::collections::BTreeMap;

use argon2::{Algorithm, Argon2, Params, Version};
use crypto_box::aead::OsRng;
use crypto_box::{PublicKey, SecretKey};
use data_encoding::HEXLOWER;
use serde::{Deserialize, Serialize};
use zeroize::Zeroizing;

use super::home::KEYS;
use super::{Error, Home, Result, random_bytes};

const FORMAT: u32 = 1;
/// No account can have this name.
pub const RECOVERY_SLOT: &str = "(recovery)";

#[derive(Clone)]
pub struct Key(pub Zeroizing<[u8; 32]>);

impl Key {
    pub(super) fn random() -> Result<Self> {
        Ok(Self(random_bytes()?.into()))
    }

    pub(super) fn as_raw_sqlcipher_key(&self) -> Zeroizing<String> {
        format!("x'{}'", Zeroizing::new(HEXLOWER.encode(&*self.0)).as_str()).into()
    }
}

#[derive(Serialize, Deserialize)]
pub struct Keys {
    format: u32,
    slots: BTreeMap<String, Slot>,
}

/// Bytes are in hexadecimal.
#[derive(Clone, Serialize, Deserialize)]
pub struct Slot {
    memory_kib: u32,
    passes: u32,
    salt: String,
    public_key: String,
    sealed_key: String,
}

impl Slot {
    pub fn new(password: &str, key: &Key) -> Result<Self> {
        let slot = Self::blank(HEXLOWER.encode(&random_bytes::<16>()?));
        let public_key = slot.secret(password).map(|secret| HEXLOWER.encode(secret.public_key().as_bytes()));
        Self { public_key: public_key.unwrap_or_default(), ..slot }.sealing(key)
    }

    fn sealing(self, key: &Key) -> Result<Self> {
        let sealed = || {
            let public_key = PublicKey::from_slice(&HEXLOWER.decode(self.public_key.as_bytes()).ok()?).ok()?;
            public_key.seal(&mut OsRng, &*key.0).ok()
        };
        Ok(Self { sealed_key: HEXLOWER.encode(&sealed().ok_or(Error::Damaged("the keys file".into()))?), ..self })
    }

    fn blank(salt: String) -> Self {
        Self { memory_kib: 32 << 10, passes: 2, salt, public_key: String::new(), sealed_key: String::new() }
    }

    fn secret(&self, password: &str) -> Option<SecretKey> {
        let params = Params::new(self.memory_kib.min(1 << 20), self.passes.min(64), 1, None).ok()?;
        let mut bytes = Zeroizing::new([0; 32]);
        let argon = Argon2::new(Algorithm::Argon2id, Version::V0x13, params);
        argon.hash_password_into(password.as_bytes(), self.salt.as_bytes(), &mut *bytes).ok()?;
        Some(SecretKey::from_bytes(*bytes))
    }

    fn open(&self, password: &str) -> Option<Key> {
        let secret = self.secret(password)?;
        let bytes = Zeroizing::new(secret.unseal(&HEXLOWER.decode(self.sealed_key.as_bytes()).ok()?).ok()?);
        Some(Key(Zeroizing::new(bytes.as_slice().try_into().ok()?)))
    }
}

impl Keys {
    pub fn empty() -> Self {
        Self { format: FORMAT, slots: BTreeMap::new() }
    }

    pub fn load(home: &Home) -> Result<Self> {
        if !home.has_registry() {
            return Err(Error::Missing(home.0.clone()));
        }
        home.finish_replacement()?;
        let (bytes, damaged) = (home.read(KEYS)?, || Error::Damaged("the keys file".into()));
        // A later format may differ in everything else.
        let json: serde_json::Value = serde_json::from_slice(&bytes).map_err(|_| damaged())?;
        match json["format"].as_u64() > Some(FORMAT.into()) {
            true => Err(Error::Newer),
            false => serde_json::from_value(json).map_err(|_| damaged()),
        }
    }

    pub(super) fn resealed(self, key: &Key) -> Result<Self> {
        let slots = self.slots.into_iter().map(|(name, slot)| Ok((name, slot.sealing(key)?)));
        Ok(Self { slots: slots.collect::<Result<_>>()?, ..self })
    }

    /// Call it inside a write, which keeps two changes from overwriting each other.
    pub fn save(&self, home: &Home) -> Result<()> {
        let write = |out: &mut dyn std::io::Write| serde_json::to_writer_pretty(out, self).map_err(Into::into);
        crate::atomic::write::<_, std::io::Error>(&home.0.join(KEYS), write).map_err(Error::from)
    }

    /// Sets or removes the slot of this name.
    pub fn with(mut self, name: &str, slot: Option<Slot>) -> Self {
        match slot {
            Some(slot) => self.slots.insert(name.to_lowercase(), slot),
            None => self.slots.remove(&name.to_lowercase()),
        };
        self
    }

    /// The slot of this name, for the same password, as it would be under another database key.
    pub fn slot_for(&self, name: &str, key: &Key) -> Result<Option<Slot>> {
        self.slots.get(&name.to_lowercase()).map(|slot| slot.clone().sealing(key)).transpose()
    }

    /// Whether both come from one registry, which a random salt in common proves.
    pub(super) fn shares_a_slot_with(&self, other: &Self) -> bool {
        self.slots.values().any(|slot| other.slots.values().any(|other_slot| slot.salt == other_slot.salt))
    }

    pub fn has(&self, name: &str) -> bool {
        self.slots.contains_key(&name.to_lowercase())
    }

    /// An unknown name takes as long to refuse as a wrong password.
    pub fn open(&self, name: &str, password: &str) -> Option<Key> {
        self.slots.get(&name.to_lowercase()).unwrap_or(&Slot::blank("no such account".into())).open(password)
    }
}
