//! A registry on disk, the binary's commands, and its screens on a pseudo-terminal.

use std::io::{Read, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use portable_pty::{Child, CommandBuilder, MasterPty, PtySize, native_pty_system};
use serde_json::Value;
use tremorlab::clinic::Clinic;
use tremorlab::registry::Home;
use tremorlab::registry::keys::{Key, Keys};

pub const BINARY: &str = env!("CARGO_BIN_EXE_tremorlab");
pub const PASSWORD: &str = "correct horse";
pub const CLEAR_FIELD: &str = "\x15";
pub const ENTER: &str = "\r";
/// The kitty form, which cannot be mistaken for the start of another key.
pub const ESCAPE: &str = "\x1b[27u";

/// A working folder with a registry in `home`. Commands run as `user`.
#[derive(Clone)]
pub struct Site {
    folder: Arc<tempfile::TempDir>,
    user: String,
}

/// Polls until there is a value. The limit only keeps a broken build from hanging.
pub fn eventually<T>(mut look: impl FnMut() -> Option<T>) -> Option<T> {
    let deadline = Instant::now() + Duration::from_secs(120);
    while Instant::now() < deadline {
        if let Some(value) = look() {
            return Some(value);
        }
        std::thread::sleep(Duration::from_millis(5));
    }
    None
}

pub fn files_under(path: &Path) -> Vec<PathBuf> {
    let inside = |entry: std::io::Result<std::fs::DirEntry>| files_under(&entry.unwrap().path());
    path.read_dir().map_or(vec![path.into()], |entries| entries.flat_map(inside).collect())
}

/// The time so many minutes ago, as an argument.
pub fn format_minutes_ago(minutes: i64) -> String {
    (tremorlab::domain::now() - chrono::TimeDelta::minutes(minutes)).to_rfc3339()
}

/// Of a CSV, by column name.
pub fn rows(text: &str) -> Vec<std::collections::HashMap<String, String>> {
    csv::Reader::from_reader(text.as_bytes()).deserialize().map(Result::unwrap).collect()
}

impl Site {
    pub fn empty() -> Self {
        let site = Self { folder: Arc::new(tempfile::tempdir().unwrap()), user: "boss".into() };
        site.write("password", PASSWORD);
        site
    }

    pub fn new() -> Self {
        let site = Self::empty();
        site.ok("init");
        site
    }

    pub fn demo(patients: usize, drawings: usize) -> Self {
        let site = Self::new();
        site.ok(&format!("demo --keep --patients {patients} --drawings {drawings}"));
        site
    }

    pub fn signed_in_as(&self, user: &str) -> Self {
        Self { user: user.into(), ..self.clone() }
    }

    pub fn add_user(&self, user: &str, role: &str) -> Self {
        self.ok(&format!("user add {user} --role {role} --new-password-file password"));
        self.signed_in_as(user)
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        std::fs::write(self.path(name), content).unwrap();
    }

    pub fn read(&self, name: &str) -> String {
        std::fs::read_to_string(self.path(name)).unwrap()
    }

    pub fn key(&self) -> Key {
        Keys::load(&Home(self.path("home"))).unwrap().open("boss", PASSWORD).unwrap()
    }

    /// The registry's file, opened behind the product's back.
    pub fn decrypted(&self) -> rusqlite::Connection {
        let key = self.key();
        let connection = rusqlite::Connection::open(self.path("home/registry.db")).unwrap();
        connection.pragma_update(None, "key", format!("x'{}'", data_encoding::HEXLOWER.encode(&*key.0))).unwrap();
        connection
    }

    /// A session in this process, which starts no worker.
    pub fn clinic(&self) -> Clinic {
        Clinic::sign_in(&Home(self.path("home")), &self.user, PASSWORD).unwrap()
    }

    fn environment(&self) -> [(&str, PathBuf); 4] {
        [
            ("TREMORLAB_HOME", self.path("home")),
            ("TREMORLAB_USER", self.user.clone().into()),
            ("TREMORLAB_PASSWORD_FILE", self.path("password")),
            ("TMPDIR", self.path("")),
        ]
    }

    /// Arguments are split at spaces; `~` stands for a space within one.
    pub fn command(&self, line: &str) -> Command {
        let mut command = Command::new(BINARY);
        command.args(line.split_whitespace().map(|word| word.replace('~', " ")));
        command.current_dir(self.path("")).envs(self.environment()).stdin(Stdio::null());
        command
    }

    pub fn run(&self, line: &str) -> Output {
        self.command(line).output().unwrap()
    }

    /// Standard output, then standard error.
    pub fn ok(&self, line: &str) -> String {
        let output = self.run(line);
        let text = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
        assert!(output.status.success(), "{line}: {text}");
        text
    }

    pub fn json(&self, line: &str) -> Value {
        let output = self.run(&format!("{line} --json"));
        assert!(output.status.success(), "{line}: {}", String::from_utf8_lossy(&output.stderr));
        serde_json::from_slice(&output.stdout).unwrap()
    }

    pub fn list(&self, line: &str) -> Vec<Value> {
        self.json(line).as_array().unwrap().clone()
    }

    #[track_caller]
    pub fn fails(&self, line: &str, because: &str) {
        let output = self.run(line);
        let message = String::from_utf8_lossy(&output.stderr);
        assert!(output.status.code() == Some(1) && message.contains(because), "{line}: {message}");
    }

    /// Writes a 25 s circle.
    pub fn draw(&self, name: &str, seed: u64) {
        let plan = tremorlab::synth::Drawing { seconds: 25.0, tremor_mm: 2.0, seed, ..Default::default() };
        plan.draw().pen.write_csv(std::io::BufWriter::new(std::fs::File::create(self.path(name)).unwrap())).unwrap();
    }

    /// Writes a 25 s circle whose dyskinesia would hide a tremor of several millimetres.
    pub fn write_dyskinetic_circle(&self, name: &str, seed: u64) {
        let plan = tremorlab::synth::Drawing { seconds: 25.0, dyskinesia_mm: 25.0, seed, ..Default::default() };
        plan.draw().pen.write_csv(std::io::BufWriter::new(std::fs::File::create(self.path(name)).unwrap())).unwrap();
    }

    /// Enters an MDS-UPDRS III with this total.
    pub fn add_motor_examination(&self, patient: &str, total: u32, options: &str) {
        let grades: Vec<String> = (0..33).map(|field| ((total + field) / 33).to_string()).collect();
        self.ok(&format!("rating add --patient {patient} --scale mds_updrs3 {options} {}", grades.join(" ")));
    }

    /// Files a 25 s circle with this much tremor, and gives the recording.
    pub fn add_drawing(&self, patient: &str, tremor_mm: f64, seed: usize, options: &str) -> Value {
        self.ok(&format!("simulate --task circle --seconds 25 --tremor-mm {tremor_mm} --seed {seed} -o d{seed}.csv"));
        self.json(&format!("import d{seed}.csv --patient {patient} --task circle --side right {options}"))
    }

    pub fn screen(&self, arguments: &[&str], variables: &[(&str, &str)]) -> Terminal {
        self.terminal(Path::new(BINARY), arguments, variables)
    }

    pub fn terminal(&self, program: &Path, arguments: &[&str], variables: &[(&str, &str)]) -> Terminal {
        let pair =
            native_pty_system().openpty(PtySize { rows: 24, cols: 80, pixel_width: 0, pixel_height: 0 }).unwrap();
        let mut command = CommandBuilder::new(program);
        command.args(arguments);
        command.cwd(self.path(""));
        command.env_remove("NO_COLOR");
        command.env("TERM", "xterm-256color");
        self.environment().iter().for_each(|(name, value)| command.env(name, value));
        variables.iter().for_each(|(name, value)| command.env(name, value));
        let child = pair.slave.spawn_command(command).unwrap();
        let seen = Arc::new(Mutex::new((vt100::Parser::default(), Vec::new(), Instant::now())));
        let (mut reader, shared) = (pair.master.try_clone_reader().unwrap(), seen.clone());
        std::thread::spawn(move || {
            let mut bytes = [0; 8192];
            while let Ok(count @ 1..) = reader.read(&mut bytes) {
                let (parser, raw, at) = &mut *shared.lock().unwrap();
                *at = Instant::now();
                parser.process(&bytes[..count]);
                raw.extend(&bytes[..count]);
            }
        });
        Terminal {
            writer: pair.master.take_writer().unwrap(),
            master: pair.master,
            child,
            seen,
            visited: String::new(),
        }
    }

    pub fn workstation(&self, variables: &[(&str, &str)]) -> Terminal {
        let mut terminal = self.screen(&[], variables);
        terminal.expect("Sign in").press(&format!("{ENTER}{PASSWORD}{ENTER}")).expect("q Quit");
        terminal
    }
}

pub struct Terminal {
    writer: Box<dyn Write + Send>,
    master: Box<dyn MasterPty + Send>,
    pub child: Box<dyn Child + Send + Sync>,
    /// The screen, every byte that was sent to it, and when the last came.
    seen: Arc<Mutex<(vt100::Parser, Vec<u8>, Instant)>>,
    /// Each screen that was expected.
    pub visited: String,
}

impl Terminal {
    pub fn press(&mut self, keys: &str) -> &mut Self {
        self.writer.write_all(keys.as_bytes()).unwrap();
        self
    }

    pub fn text(&self) -> String {
        self.seen.lock().unwrap().0.screen().rows(0, 80).collect::<Vec<_>>().join("\n")
    }

    /// When it came, and how many bytes there have been.
    pub fn last_output(&self) -> (Instant, usize) {
        let (_, bytes, at) = &*self.seen.lock().unwrap();
        (*at, bytes.len())
    }

    pub fn bytes(&self) -> String {
        String::from_utf8_lossy(&self.seen.lock().unwrap().1).into()
    }

    /// Waits for `text`, and for the frame that holds it to be whole.
    #[track_caller]
    pub fn expect(&mut self, text: &str) -> &mut Self {
        let mut previous = String::new();
        let found = eventually(|| {
            let now = self.text();
            (std::mem::replace(&mut previous, now.clone()) == now && now.contains(text)).then_some(now)
        });
        self.visited += &found.unwrap_or_else(|| panic!("no \"{text}\" on\n{}", self.text()));
        self
    }

    /// The mean height of the ink in the rating screen's deviation chart, in rows.
    pub fn deviation_height(&self) -> f64 {
        let dots = |glyph: char| match glyph {
            '\u{2800}'..='\u{28FF}' => f64::from((u32::from(glyph) - 0x2800).count_ones()) / 8.0,
            '▀' | '▄' => 0.5,
            other => f64::from(other == '█'),
        };
        let text = self.text();
        let chart =
            text.lines().skip_while(|line| !line.contains("Deviation")).take_while(|line| !line.contains("Strength"));
        chart.flat_map(|line| line.chars().skip(42)).map(dots).sum::<f64>() / 38.0
    }

    /// Whether it echoes, shows its cursor and is on its first screen.
    pub fn is_as_found(&self) -> bool {
        let screen = self.seen.lock().unwrap().0.screen().clone();
        let echoes = self.master.get_termios().unwrap().local_flags.iter_names().any(|(name, _)| name == "ECHO");
        echoes && !screen.alternate_screen() && !screen.hide_cursor()
    }

    pub fn quit(&mut self) {
        self.press("\x03");
        assert!(self.child.wait().unwrap().success());
    }
}

impl Drop for Terminal {
    fn drop(&mut self) {
        if matches!(self.child.try_wait(), Ok(None)) {
            self.child.kill().ok();
        }
    }
}
