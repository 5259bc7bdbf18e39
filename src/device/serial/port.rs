//! Finding and opening serial ports. Listing them opens none.

use std::io::ErrorKind;
use std::path::Path;
use std::time::Duration;

use serialport::{SerialPort, SerialPortType};

use crate::device::{Error, Result};

#[derive(Clone, Debug, serde::Serialize)]
pub struct Port {
    pub path: String,
    /// Outlasts plugging it in again: the USB serial number, or else the USB socket, or else the path.
    pub identity: String,
    pub product: String,
}

pub fn ports() -> Vec<Port> {
    // The crate panics without this folder, which some containers lack.
    let found =
        Path::new("/sys/class/tty").is_dir().then(serialport::available_ports).and_then(Result::ok).unwrap_or_default();
    let sockets: Vec<_> =
        Path::new("/dev/serial/by-path").read_dir().into_iter().flatten().flatten().map(|entry| entry.path()).collect();
    let port = |info: serialport::SerialPortInfo| {
        let usb = if let SerialPortType::UsbPort(usb) = info.port_type { Some(usb) } else { None };
        let socket = sockets
            .iter()
            .filter(|link| link.canonicalize().is_ok_and(|path| path == Path::new(&info.port_name)))
            .min();
        let numbered = usb
            .as_ref()
            .and_then(|usb| Some(format!("usb {:04x}:{:04x} {}", usb.vid, usb.pid, usb.serial_number.as_ref()?)));
        let identity = numbered.or(socket.map(|link| link.display().to_string())).unwrap_or(info.port_name.clone());
        Port { path: info.port_name, identity, product: usb.and_then(|usb| usb.product).unwrap_or_default() }
    };
    found.into_iter().map(port).collect()
}

impl Port {
    /// The port with this path or identity. One that is not listed is taken as a path.
    pub fn named(name: &str) -> Self {
        let listed = ports().into_iter().find(|port| port.path == name || port.identity == name);
        listed.unwrap_or(Self { path: name.into(), identity: name.into(), product: String::new() })
    }

    pub(super) fn open(&self, baud: u32) -> Result<Box<dyn SerialPort>> {
        let opened = serialport::new(&self.path, baud).timeout(Duration::from_millis(20)).open();
        let mut port = opened.map_err(|error| match error.kind {
            _ if !Path::new(&self.path).exists() => Error::Absent(self.identity.clone()),
            serialport::ErrorKind::Io(ErrorKind::PermissionDenied) => Error::Permission(self.path.clone()),
            serialport::ErrorKind::NoDevice => Error::Busy(self.path.clone()),
            _ => Error::Unusable(format!("{} cannot be used as a serial port ({error}); choose another", self.path)),
        })?;
        // The x-IMU3 wants it raised; a port with no such line refuses.
        port.write_data_terminal_ready(true).ok();
        Ok(port)
    }
}
