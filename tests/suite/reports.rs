//! Reports in each format. `tests/peers/test_ssh.py` reads a PDF with poppler.

use crate::support::Site;

#[test]
fn a_report_tells_the_change_and_keeps_a_name_as_text() {
    let site = Site::new();
    site.ok("patient add --id 1 --name <script>=1+1 --group </title><b>");
    assert!(site.ok("report --patient 1").contains("Nothing is recorded yet"));
    site.add_drawing("1", 1.0, 1, "--at 2025-01-10 --medication on");
    site.add_drawing("1", 4.0, 2, "--at 2025-07-10 --medication on");
    let (admin, ratio) =
        (site.add_user("other", "admin"), site.json("compare 1")["measures"][0]["ratio"].as_f64().unwrap());
    admin.ok("report --patient 1 -o r.html");
    let (text, html) = (admin.ok("report --patient 1"), site.read("r.html"));
    assert!(
        [&text, &html].iter().all(|report| report.contains(&format!("x{ratio:.2}")) && report.contains("2025-01-10"))
    );
    assert!(
        text.contains("<script>=1+1")
            && html.contains("&lt;script&gt;=1+1")
            && !html.contains("<script")
            && !html.contains("<b>")
    );
    assert_eq!(html.matches("<svg").count(), 3);
    assert!(site.ok("audit").lines().any(|line| line.contains("other") && line.contains("report")));
    site.add_drawing("1", 4.2, 3, "--at 2025-09-10 --medication on");
    assert!(site.ok("report --patient 1").split("Since the first visit").nth(1).unwrap().contains("2025-01-10"));
    site.fails("report --patient 1 --on 2025-01-11", "no visit of theirs");
    site.ok("consent 1 --decline care");
    site.fails("report --patient 1 -o none.pdf", "declined");
    assert!(!site.path("none.pdf").exists());
}

#[test]
fn a_remote_screen_has_no_files_or_erasure_and_ends_when_revoked() {
    let site = Site::new();
    site.ok("patient add --id 1 --name Synthetic");
    site.write("key.pub", format!("ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAI{}", "A".repeat(43)));
    site.ok("ssh add boss key.pub --authorized-keys allowed");
    let line = site.read("allowed");
    let mut screen = site.screen(&["ssh-session", line.trim().rsplit('-').next().unwrap()], &[]);
    screen.expect("Sign in").press(&format!("\r{}\r", crate::support::PASSWORD)).expect("P Report");
    assert!(["Erase", "Admin", "Devices"].iter().all(|closed| !screen.text().contains(closed)));
    screen.press("i").expect("out of reach").press(crate::support::ESCAPE).expect("P Report");
    site.ok("ssh revoke boss --authorized-keys allowed");
    screen.press("\r").expect("access was revoked").quit();
    assert_eq!(site.read("allowed"), "");
}

#[test]
fn an_admin_saves_a_report_from_the_patient_list() {
    let site = Site::new();
    site.ok("patient add --id 1 --name Synthetic");
    site.add_user("other", "admin").workstation(&[]).press("P\x15r\r").expect("The report is in").quit();
    assert!(std::fs::read(site.path("r.pdf")).unwrap().starts_with(b"%PDF"));
}
