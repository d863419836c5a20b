//! Running a compiler or a solver that may hang or be killed.

use std::io::{self, ErrorKind, Read, Write};
use std::path::Path;
use std::process::{Child, Command, Output, Stdio};
use std::sync::mpsc::{self, Receiver};
use std::thread;
use std::time::Duration;

use crate::Usage;

/// Time is counted in such steps, so that a run that is suspended loses at most one.
const STEP: Duration = Duration::from_millis(250);
const SHORT_STEP: Duration = Duration::from_millis(10);

/// Like [`Command::output`], but running for longer than `limit` is an error, and so is being
/// ended by a signal: neither says anything about the program's input.
pub fn output_within(command: &mut Command, limit: Duration) -> io::Result<Output> {
    command.stdin(Stdio::null());
    let mut child = (command.stdout(Stdio::piped()).stderr(Stdio::piped())).spawn()?;
    let program = Path::new(command.get_program());
    let name = program.file_name().unwrap_or_default().display();
    let printed = all_printed(&mut child, limit);
    if !matches!(printed, Ok(Some(_))) {
        child.kill()?;
    }
    let status = child.wait()?;
    let Some([stdout, stderr]) = printed? else {
        let message = format!("{name} did not finish within {} s", limit.as_secs());
        return Err(io::Error::new(ErrorKind::TimedOut, message));
    };
    if status.code().is_none() {
        let said = String::from_utf8_lossy(&stderr);
        let first_line = said.trim_start().lines().next().unwrap_or_default();
        let message = format!("{name} was ended by {status}\n{first_line:.300}");
        return Err(io::Error::other(message.trim_end()));
    }
    Ok(Output {
        status,
        stdout,
        stderr,
    })
}

/// What the program prints for `input`, if it ends within `limit`, and the time that it took. Only
/// the time in which it runs or sleeps counts, which a busy machine does not lengthen.
pub fn answer_within(
    command: &mut Command,
    input: String,
    limit: Duration,
) -> io::Result<(Option<Vec<u8>>, Duration)> {
    command.stderr(Stdio::null());
    let mut child = (command.stdin(Stdio::piped()).stdout(Stdio::piped())).spawn()?;
    let mut stdin = child.stdin.take().expect("it is piped");
    thread::Builder::new().spawn(move || stdin.write_all(input.as_bytes()))?;
    let (stdout, mut slept) = (collect(child.stdout.take())?, Duration::ZERO);
    let (printed, time) = loop {
        let printed = stdout.recv_timeout(SHORT_STEP).ok();
        let usage = Usage::of(child.id());
        if usage.is_none_or(|it| it.is_waiting) {
            slept += SHORT_STEP;
        }
        let time = slept + usage.unwrap_or_default().processor_time;
        if printed.is_some() || time >= limit {
            break (printed, time);
        }
    };
    child.kill()?;
    child.wait()?;
    Ok((printed.transpose()?, time))
}

/// Its two streams, if both end in time.
fn all_printed(child: &mut Child, mut left: Duration) -> io::Result<Option<[Vec<u8>; 2]>> {
    let streams = [collect(child.stdout.take())?, collect(child.stderr.take())?];
    let mut printed = [Vec::new(), Vec::new()];
    for (stream, bytes) in streams.iter().zip(&mut printed) {
        *bytes = loop {
            match (stream.recv_timeout(STEP), left.checked_sub(STEP)) {
                (Ok(read), _) => break read?,
                (Err(_), Some(less)) => left = less,
                (Err(_), None) => return Ok(None),
            }
        };
    }
    Ok(Some(printed))
}

fn collect(pipe: Option<impl Read + Send + 'static>) -> io::Result<Receiver<io::Result<Vec<u8>>>> {
    let (mut pipe, mut bytes) = (pipe.expect("it is piped"), Vec::new());
    let (sender, receiver) = mpsc::channel();
    thread::Builder::new()
        .spawn(move || sender.send(pipe.read_to_end(&mut bytes).map(|_| bytes)))?;
    Ok(receiver)
}

#[cfg(test)]
mod tests {
    use std::io;
    use std::process::{Command, Output};
    use std::time::Duration;

    use super::output_within;

    fn shell(script: &str, seconds: u64) -> io::Result<Output> {
        let limit = Duration::from_secs(seconds);
        output_within(Command::new("/bin/sh").args(["-c", script]), limit)
    }

    #[test]
    fn a_failure_keeps_its_status_and_more_output_than_a_pipe_holds() {
        let output = shell("head -c 200000 /dev/zero >&2; echo out; exit 3", 600).unwrap();
        assert_eq!(output.status.code(), Some(3));
        assert_eq!(
            (&output.stdout[..], output.stderr.len()),
            (&b"out\n"[..], 200_000)
        );
    }

    #[test]
    fn a_hang_and_a_signal_are_errors() {
        let hang = shell("exec sleep 600", 0).unwrap_err();
        assert_eq!(hang.to_string(), "sh did not finish within 0 s");
        let killed = shell("echo last words >&2; kill -9 $$", 600).unwrap_err();
        assert_eq!(
            killed.to_string(),
            "sh was ended by signal: 9 (SIGKILL)\nlast words"
        );
    }
}
