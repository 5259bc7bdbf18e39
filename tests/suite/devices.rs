//! Simulator, driver, registry and measure together, in real time. Cases run side by side, since they mostly wait.

use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::CommandExt;
use std::sync::Arc;

use serialport::SerialPort;
use tremorlab::clinic::Entry;
use tremorlab::device::bench::{Bench, Chosen};
use tremorlab::device::serial::Kind;
use tremorlab::device::simulator::{Fault, Pretence};
use tremorlab::device::{Rig, checks};
use tremorlab::domain::{Modality, Status, Task, Treatment, Verdict, now};
use tremorlab::measure::catalogue::{AMPLITUDE, BELOW, FREQUENCY};
use tremorlab::registry::Context;
use tremorlab::synth::{Body, Drawing};

use crate::support::{BINARY, ENTER, ESCAPE, Site, eventually};
use crate::wire::{GLOVE, chosen};

const SECONDS: f64 = 12.0;
const TREMOR_MM: f64 = 3.0;

#[derive(Clone, Copy, Debug)]
enum Wire {
    Tablet(u16, u16),
    Serial(Kind),
}

const INTUOS2: Wire = Wire::Tablet(0x56A, 0x42);
const INTUOS4: Wire = Wire::Tablet(0x56A, 0xBA);
const INTUOS_PRO: Wire = Wire::Tablet(0x56A, 0x357);
const PATRIOT: Wire = Wire::Serial(Kind::Patriot);
const WITMOTION: Wire = Wire::Serial(Kind::Witmotion);
const XIMU3: Wire = Wire::Serial(Kind::Ximu3);
const LINES: Wire = Wire::Serial(Kind::Lines);

fn side_by_side<T: Sync>(cases: &[T], check: impl Fn(&T) + Sync) {
    std::thread::scope(|scope| cases.iter().for_each(|case| _ = scope.spawn(|| check(case))));
}

fn movement(wire: Wire, tremor_mm: f64) -> Drawing {
    let task = if let Wire::Tablet(..) = wire { Task::SmallCircle } else { Task::RestTremor };
    Drawing {
        task,
        tremor_mm,
        tremor_hz: 6.0,
        intermittency: 0.1,
        seconds: SECONDS,
        rate_hz: 1000.0,
        ..Drawing::default()
    }
}

fn open(wire: Wire, faults: &[Fault], tremor_mm: f64) -> tremorlab::device::Result<Rig> {
    let mut pretence = Pretence { movement: movement(wire, tremor_mm), faults: faults.into(), ..Pretence::default() };
    let bench = |pretence| Bench { pretence: Some(pretence), ..Bench::default() };
    match wire {
        Wire::Serial(kind) => bench(pretence).open_serial(&[chosen(kind)]),
        Wire::Tablet(vendor, product) => {
            pretence.tablet_id = (vendor, product);
            bench(pretence).open(Modality::Pen)
        }
    }
}

/// What the registry then holds, and all that the operator was told.
fn record(wire: Wire, faults: &[Fault], tremor_mm: f64) -> (Entry, String) {
    let site = Site::new();
    site.ok("patient add --id 1 --name Synthetic");
    let (clinic, rig) = (site.clinic(), Arc::new(open(wire, faults, tremor_mm).unwrap()));
    let (task, side) = (movement(wire, 0.0).task, tremorlab::domain::Side::Left);
    let context =
        Context { at: now(), task, side, treatment: Treatment::default(), device: rig.kinds(), protocol: None };
    let mut capture =
        clinic.capture(rig.clone(), Some(clinic.patient("1").unwrap().id), context, None, SECONDS).unwrap();
    let taken = eventually(|| capture.outcome()).unwrap().unwrap();
    site.ok("verify");
    (clinic.open_recording(taken.id.unwrap()).unwrap().0, [taken.sentences, rig.notices()].concat().join(" "))
}

fn assert_recovers(wire: Wire, faults: &[Fault], expected: &str) {
    let ((entry, told), plan) = (record(wire, faults, TREMOR_MM), movement(wire, TREMOR_MM));
    let planted_hz = if plan.task.is_circle() { plan.draw().tremor_hz } else { Body::new(&plan).tremor_hz };
    let [mm, hz] = [AMPLITUDE, FREQUENCY].map(|name| entry.analysis.as_ref().unwrap().value(name).unwrap_or(0.0));
    println!("{wire:?} {faults:?}: {:+.1}%, {:+.3} Hz", 100.0 * (mm / TREMOR_MM - 1.0), hz - planted_hz);
    assert!((mm / TREMOR_MM - 1.0).abs() < 0.05 && (hz - planted_hz).abs() < 0.15, "{wire:?} {faults:?}: {told}");
    assert!(entry.recording.status == Status::Complete && told.contains(expected), "{wire:?} {faults:?}: {told}");
}

#[test]
fn every_protocol_returns_the_planted_tremor() {
    let others = [Wire::Tablet(0x56A, 0x323), Wire::Tablet(0x56A, 0x3F7), Wire::Tablet(0x531, 0x102)];
    let wires = [&[INTUOS2, INTUOS4, INTUOS_PRO, PATRIOT, WITMOTION, XIMU3, LINES][..], &others].concat();
    side_by_side(&wires, |wire| assert_recovers(*wire, &[], ""));
}

#[test]
fn the_tremor_survives_each_fault_that_can_be_survived() {
    use Fault::*;
    let cases: [(Wire, &[Fault], &str); 20] = [
        (PATRIOT, &[SplitFrames, Junk], "unreadable bytes"),
        (WITMOTION, &[SplitFrames, Junk, Corruption], "unreadable bytes"),
        (XIMU3, &[SplitFrames, Junk], "unreadable bytes"),
        (XIMU3, &[Corruption], ""),
        (PATRIOT, &[Corruption], ""),
        (PATRIOT, &[DroppedFrames], "gap"),
        (LINES, &[DroppedFrames], "gap"),
        (INTUOS4, &[DroppedFrames], "gap"),
        (LINES, &[Bursts], ""),
        (INTUOS2, &[Bursts], ""),
        (PATRIOT, &[ClockWrap], "Quality: good. Strongest"),
        (WITMOTION, &[ClockWrap, WrongBaud], "Quality: good."),
        (PATRIOT, &[Restart], "set up again"),
        (WITMOTION, &[Restart], "set up again"),
        (INTUOS4, &[PenLeaves], "Nothing was drawn for"),
        (INTUOS2, &[WrongMode], ""),
        (PATRIOT, &[LeftSettings, WrongBaud], ""),
        (WITMOTION, &[LeftSettings, Bursts], ""),
        (XIMU3, &[LeftSettings], ""),
        (PATRIOT, &[HemisphereFlip], "hemisphere flips"),
    ];
    side_by_side(&cases, |(wire, faults, told)| assert_recovers(*wire, faults, told));
}

#[test]
fn bursty_arrivals_add_no_tremor() {
    side_by_side(&[INTUOS2, INTUOS_PRO, LINES, WITMOTION, PATRIOT], |wire| {
        let (entry, told) = record(*wire, &[Fault::Bursts], 0.0);
        assert!(entry.analysis.unwrap().value(BELOW).is_some_and(|mm| mm < 0.5), "{wire:?}: {told}");
    });
}

#[test]
fn a_fault_that_spoils_a_recording_is_named_and_never_reads_as_no_tremor() {
    use Fault::*;
    let cases = [
        (INTUOS4, Unplugged, "stopped answering"),
        (XIMU3, Unplugged, "stopped answering"),
        (PATRIOT, PulledCable, "stopped answering"),
        (WITMOTION, Saturation, "end of its range"),
        (Wire::Tablet(0x56A, 0x323), Saturation, "edge"),
        (INTUOS_PRO, WrongTool, "turn the pen round"),
        (XIMU3, Frozen, "unchanging"),
        (INTUOS_PRO, Frozen, "did not move"),
    ];
    side_by_side(&cases, |(wire, fault, expected)| {
        let (entry, told) = record(*wire, &[*fault], TREMOR_MM);
        let (analysis, is_cut) = (entry.analysis.unwrap(), matches!(fault, Unplugged | PulledCable));
        assert!(told.contains(expected) && analysis.value(BELOW).is_none(), "{wire:?} {fault}: {told}");
        assert_eq!(entry.recording.status, if is_cut { Status::Incomplete } else { Status::Complete });
        // The cable is pulled after three seconds.
        assert!(if is_cut { analysis.duration_s > 2.0 } else { analysis.quality.verdict != Verdict::Good });
    });
}

#[test]
fn a_port_that_cannot_be_used_says_why_and_what_to_do() {
    assert!(open(WITMOTION, &[Fault::StuckRate], 0.0).err().unwrap().to_string().contains("too few for tremor"));
    let site = Site::empty();
    let record = |port: &str| format!("record --device ximu3 --port {port} --task rest-tremor --seconds 3 -o a.csv");
    site.fails(&record("gone"), "plug it in");
    let (mut master, slave) = serialport::TTYPort::pair().unwrap();
    let path = slave.name().unwrap();
    site.ok("devices");
    site.fails("devices test", "no port is chosen");
    assert!(std::io::Read::read(&mut master, &mut [0]).is_err(), "nothing is sent to a port that was not chosen");
    site.fails(&record(&path), "answered as x-IMU3 at 115200 baud");
    let held = serialport::new(&path, 9600).open().unwrap();
    site.fails(&record(&path), "is in use");
    drop(held);

    // Root may open anything, so another account runs a copy of the binary that it can reach.
    std::fs::copy(BINARY, site.path("tremorlab")).unwrap();
    site.write("locked", "");
    for (name, mode) in [("locked", 0), ("", 0o755)] {
        std::fs::set_permissions(site.path(name), PermissionsExt::from_mode(mode)).unwrap();
    }
    let mut command = std::process::Command::new(site.path("tremorlab"));
    command.args(record("locked").split(' ')).current_dir(site.path("")).env("TREMORLAB_HOME", site.path("home"));
    if rustix::process::geteuid().is_root() {
        command.uid(65534);
    }
    let message = String::from_utf8(command.output().unwrap().stderr).unwrap();
    assert!(message.contains("udev") && message.contains("dialout"), "{message}");
}

#[test]
fn record_writes_a_file_that_import_takes_and_a_kill_leaves_what_came() {
    let site = Site::new();
    site.ok("patient add --id 1 --name Synthetic");
    site.write("glove.toml", GLOVE);
    let record = "record --simulate --task rest-tremor --device";
    let import = |file: &str| site.json(&format!("import {file} --patient 1 --task rest-tremor --side left"));
    side_by_side(&["witmotion --site wrist,index --rate 200", "lines --config glove.toml", "patriot"], |device| {
        let file = format!("{}.csv", &device[..3]);
        let live = site.json(&format!("{record} {device} --seconds 8 -o {file}"));
        let [live_mm, filed_mm] = [live, import(&file)].map(|result| result["measures"][AMPLITUDE].as_f64().unwrap());
        assert!((filed_mm / live_mm - 1.0).abs() < 0.02 && !site.path(&format!("{file}.partial")).exists(), "{device}");
        site.fails(&format!("{record} {device} --seconds 8 -o {file}"), "exists");
    });
    site.fails(&format!("{record} ximu3 --fault pulled-cable --seconds 5 -o pulled.csv"), "marked incomplete");
    assert!(import("pulled.csv")["status"] == "incomplete" && !site.path("pulled.csv.partial").exists());
    let mut child = site
        .command(&format!("{record} ximu3 --seconds 60 -o cut.csv"))
        .stderr(std::process::Stdio::null())
        .spawn()
        .unwrap();
    eventually(|| {
        std::fs::read_to_string(site.path("cut.csv.partial"))
            .ok()
            .filter(|text| text.matches("arrival_s").count() > 400)
    })
    .unwrap();
    child.kill().unwrap();
    child.wait().unwrap();
    site.fails(&format!("{record} ximu3 --seconds 60 -o cut.csv"), "was cut off");
    let filed = import("cut.csv.partial");
    assert!(filed["status"] == "incomplete" && filed["duration_s"].as_f64().unwrap() > 3.9);
}

#[test]
fn a_nurse_is_led_through_a_protocol_and_a_killed_recording_is_offered() {
    let site = Site::new();
    site.ok("patient add --id 007 --name Synthetic --born 1950-02-13");
    site.write("own.toml", "id = 'circle'\nname = 'Own'\ndevice = 'inertial'\n[[tasks]]\ntask = 'rest-tremor'\nseconds = 30\nsay = 'Rest your {side} hand.'");
    site.ok("protocol add own.toml");
    // The workstation's real driver opens the port of a simulator in this process.
    let stage = tremorlab::device::simulator::Stage::new(Pretence::default());
    site.ok(&format!("devices add ximu3 {}", stage.plug_in(&Chosen::new(Kind::Ximu3, ""), 0).unwrap()));
    assert!((site.list("devices test")[0]["rate_hz"].as_f64().unwrap() - 100.2).abs() < 0.3);

    let mut screen = site.workstation(&[]);
    screen
        .press("\rr")
        .expect("RIGHT rest-tremor: ready")
        .expect("Synthetic, 007, born 1950-02-13")
        .expect("Rest your right hand.");
    screen.press(ENTER).expect("25 s left").expect("Signal good").press(ENTER).expect("RIGHT rest-tremor: good");
    screen.press(ENTER).expect("LEFT rest-tremor: RECORDING, 24 s left");
    rustix::process::kill_process(
        rustix::process::Pid::from_raw(screen.child.process_id().unwrap() as i32).unwrap(),
        rustix::process::Signal::KILL,
    )
    .unwrap();
    screen.child.wait().unwrap();

    let mut screen = site.screen(&[], &[]);
    screen
        .expect("Sign in")
        .press(&format!("\r{}\r", crate::support::PASSWORD))
        .expect("A recording was cut off")
        .press(ENTER);
    // The screen said 24 s left once 5.5 s had gone.
    let cut = site.json("recording show 2");
    assert!(cut["status"] == "incomplete" && cut["duration_s"].as_f64().unwrap() > 4.5, "{cut}");
    screen.press("\rr").expect("LEFT rest-tremor: ready").press("utoo\r").expect("unable: too-severe").press(ESCAPE);
}

#[test]
fn the_demo_checks_its_devices_and_records_two_keys_from_a_patient() {
    let site = Site::empty();
    let mut screen = site.screen(&["demo", "--patients", "1", "--drawings", "2"], &[]);
    screen
        .expect("Skip the tour")
        .press(ESCAPE)
        .press("7r")
        .expect("as it says itself")
        .press("l")
        .expect("centred 102 mm across and 81");
    screen.press("s").expect("The sites are saved").expect("on the foot");
    screen.press("1\rr\r").expect("RIGHT circle: RECORDING, 95 s left").expect("Pen over the template");
    screen.press(ENTER).expect("Tremor of").press("r").expect("starting in");
    // Backing out of a retake leaves the first attempt in place.
    screen.press(ESCAPE).press(ESCAPE).expect("usable").quit();
}

#[test]
fn a_ruler_corrects_a_wrong_scale_and_a_shrunken_print_is_refused() {
    let (mut bench, tablet) = (Bench::default(), tremorlab::device::tablet::Tablet::known(0x56A, 0x357).unwrap());
    // A square of 70 mm, turned by 10 degrees, on a tablet whose x reads half of what it should.
    let (sin, cos) = 10f64.to_radians().sin_cos();
    let taps = [(20.0, 20.0), (20.0 + 35.0 * cos, 20.0 + 70.0 * sin), (20.0 - 35.0 * sin, 20.0 + 70.0 * cos)];
    assert!(
        checks::TapCheck::Ruler.apply(&taps, &tablet, &mut bench).unwrap().contains("448 by 148 mm, which is now used")
    );
    let refusal = checks::TapCheck::Template.apply(&[(10.0, 50.0), (132.0, 50.0)], &tablet, &mut bench).unwrap_err();
    assert!(refusal.to_string().contains("print at 100%"));
    let small =
        Bench { pretence: Some(Pretence { tablet_id: (0x56A, 0xD4), ..Pretence::default() }), ..Bench::default() };
    let rig = small.open(Modality::Pen).unwrap();
    assert!(
        rig.check_fit(Task::Circle).unwrap_err().to_string().contains("small circle")
            && rig.check_fit(Task::SmallCircle).is_ok()
    );
}
