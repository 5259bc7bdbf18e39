//! The model file: one line that names the format, then compressed JSON.

use std::io::Read;

use super::{Body, Method, Model};

const SIGNATURE: &str = "tremorlab model ";
const FORMAT: u32 = 1;
/// The paper's ensemble unpacks to a tenth of this.
const MOST_BYTES: u64 = 100 << 20;

#[derive(Debug, thiserror::Error)]
pub enum ModelFileError {
    #[error("this is not a tremorlab model file; make one with `tremorlab model export`")]
    Foreign,
    #[error("the model file has format {0}, from a newer tremorlab; upgrade this one first")]
    Newer(u32),
    #[error("the model file is damaged; export it again")]
    Damaged,
}

impl Model {
    pub fn to_bytes(&self) -> std::io::Result<Vec<u8>> {
        let mut packer = zstd::Encoder::new(format!("{SIGNATURE}{FORMAT}\n").into_bytes(), 3)?;
        packer.include_checksum(true)?;
        std::io::Write::write_all(&mut packer, &serde_json::to_vec(self)?)?;
        packer.finish()
    }

    pub fn from_bytes(bytes: &[u8]) -> Result<Self, ModelFileError> {
        let rest = bytes.strip_prefix(SIGNATURE.as_bytes()).ok_or(ModelFileError::Foreign)?;
        let end = rest.iter().position(|byte| *byte == b'\n').ok_or(ModelFileError::Damaged)?;
        let format: u32 = String::from_utf8_lossy(&rest[..end]).parse().map_err(|_| ModelFileError::Damaged)?;
        if format > FORMAT {
            return Err(ModelFileError::Newer(format));
        }
        let mut json = Vec::new();
        let unpacked =
            zstd::Decoder::new(&rest[end + 1..]).and_then(|packed| packed.take(MOST_BYTES).read_to_end(&mut json));
        let model = unpacked.ok().and_then(|_| serde_json::from_slice::<Self>(&json).ok());
        model.filter(Self::is_sound).ok_or(ModelFileError::Damaged)
    }

    fn is_sound(&self) -> bool {
        let is_whole = match (&self.body, &self.recipe.method) {
            (Body::Members(preset, members), Method::Preset(asked)) => {
                preset == asked
                    && members.len() == preset.members()
                    && members
                        .iter()
                        .all(|member| member.reservoir.as_ref().is_none_or(|reservoir| reservoir.is_sound()))
            }
            (Body::Pipeline(_), Method::Plan(plan)) => plan.curves.is_sound(),
            _ => false,
        };
        is_whole && self.top > 0.0 && self.recipe.fault().is_none()
    }
}
