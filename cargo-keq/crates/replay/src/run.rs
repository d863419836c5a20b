//! One run of an image, from loading the library to its ending.

use std::cell::LazyCell;
use std::collections::HashSet;
use std::path::Path;
use std::time::Duration;

use keq_ir::{
    Callback, Definition, Ending, Execution, ExternalCall, Fault, Image, POINTER_BYTES, Program,
    Span, Step, Stop, Stubs, interpret,
};

use crate::build::Sanitizer;
use crate::callbacks::{Callbacks, FIRST_STUB};
use crate::dump::dump;
use crate::ending::{self, Signal};
use crate::layout::{self, Layout, Placement};
use crate::library::{Library, Link};
use crate::process::{Arguments, Event, Process, STUBS};
use crate::{Error, calls};

/// What a Rust library exports to be given a function that panics are reported to.
const PANIC_HOOK: &str = "keq_on_panic";
/// What a failed `assert` calls, with its text, its file and its line.
const ASSERT_FAIL: &str = "__assert_fail";
/// The C library's other ways of ending the process, each with its [`Execution::exit`].
const EXITS: [(&str, Option<&str>); 5] = [
    ("abort", None),
    ("exit", Some("exit")),
    ("_exit", Some("_exit")),
    ("_Exit", Some("_exit")),
    ("quick_exit", Some("quick_exit")),
];
/// The functions that end the life of the block that they are given.
const RELEASES: [&str; 3] = ["free", "realloc", "reallocarray"];
/// A run that makes more external calls than this, beyond those with a reply, is unfinished.
const MAX_UNANSWERED_CALLS: usize = 10_000;
/// The interpreter's budget for predicting the external calls, and where results point.
const PREDICTION_STEPS: u64 = 10_000_000;

pub struct Run<'a> {
    pub driver: &'a Path,
    pub directory: &'a Path,
    pub time_limit: Duration,
    pub library: &'a Library,
    pub program: &'a dyn Program,
    pub image: &'a Image,
    pub expected: Option<Fault>,
}

impl Run<'_> {
    pub fn execute(&self, placement: Placement) -> Result<Execution, Error> {
        let prediction = LazyCell::new(|| interpret(self.program, self.image, PREDICTION_STEPS));
        let (predicted, final_abort) = match self.image.replies[..] {
            [] => (Vec::new(), None),
            _ => (prediction.calls.clone(), abort_by_last_call(&prediction)),
        };
        let mut process =
            Process::start(self.driver, self.library, self.directory, self.time_limit)?;
        let layout = Layout::new(&mut process, self.library, self.image, placement)?;
        let mut stubbed = vec![PANIC_HOOK];
        stubbed.resize(FIRST_STUB + layout.callbacks.count(), Callback::NAME);
        let mut running = Running {
            run: self,
            process,
            layout,
            stubbed,
            predicted,
            final_abort,
            stubs: Stubs::new(&self.image.replies),
            exit: None,
            released: HashSet::new(),
        };
        running.link()?;
        let mut ending = Ending::Returned;
        for step in &self.image.steps {
            if ending == Ending::Returned {
                ending = running.step(step)?;
            }
        }
        if ending == Ending::Returned
            && Sanitizer::needed_by(self.library) == Some(Sanitizer::Memory)
            && running
                .layout
                .has_uninitialised_output(&mut running.process, self.image)?
        {
            ending = Ending::Stopped(Stop::Undefined(Fault::Uninitialised), None);
        }
        let freed = match self.image.heap[..] {
            [] => Vec::new(),
            _ if ending == Ending::Returned && !running.bears_out(&prediction) => {
                return Err(Error::Unsupported(
                    "a run that does not show what it has freed".into(),
                ));
            }
            _ => prediction.freed.clone(),
        };
        let mut ranges = running.layout.ranges().to_vec();
        freed
            .iter()
            .for_each(|&index| ranges[index] = u64::MAX..u64::MAX);
        let mut objects = match ending {
            Ending::Returned => dump(&mut running.process, self.program, &ranges, &prediction)?,
            _ => Vec::new(),
        };
        for bytes in &mut objects {
            (running.layout.callbacks).translate(&mut bytes.values, Callbacks::own);
        }
        Ok(Execution {
            recovery: None,
            freed,
            ending,
            objects,
            calls: running.stubs.calls,
            exit: running.exit,
        })
    }
}

fn abort_by_last_call(execution: &Execution) -> Option<(Ending, Option<&'static str>)> {
    let call = format!("calls `{}`", execution.calls.last()?.name);
    matches!(&execution.ending, Ending::Stopped(Stop::Abort(how), _) if how.phrase.starts_with(&call))
        .then(|| (execution.ending.clone(), execution.exit.map(|it| it.0)))
}

struct Running<'a> {
    run: &'a Run<'a>,
    process: Process,
    layout: Layout,
    /// The symbol that each stub stands for. The driver's last stub serves all that are left over.
    stubbed: Vec<&'a str>,
    /// The calls that the interpreter makes.
    predicted: Vec<ExternalCall>,
    /// If the last of those is declared not to return, the ending that it stands for, and the
    /// function that it exits by.
    final_abort: Option<(Ending, Option<&'static str>)>,
    stubs: Stubs<'a, u128>,
    exit: Option<(&'static str, u8)>,
    /// The addresses that were given to one of [`RELEASES`].
    released: HashSet<u64>,
}

impl<'a> Running<'a> {
    /// Points the library's references at stubs, at the image's objects and at its own definitions.
    fn link(&mut self) -> Result<(), Error> {
        let library = self.run.library;
        let mut links: Vec<(&String, &Link)> = library.links.iter().collect();
        links.sort_by_key(|(name, _)| !self.is_foreseen(name));
        for (name, link) in links {
            let Some(target) = self.target(name, link)? else {
                continue;
            };
            for &(at, addend) in &link.uses {
                let (at, address) = (self.process.base + at, target.wrapping_add_signed(addend));
                self.process.open(at, POINTER_BYTES)?;
                self.process.write(at, &address.to_le_bytes())?;
            }
        }
        if let Some(hook) = library.function(PANIC_HOOK) {
            (self.process).call(self.process.base + hook, &[self.process.stubs[0]])?;
        }
        Ok(())
    }

    /// Whether calls of this function are noted, to see which of the image's blocks are freed. A
    /// sanitizer must see them itself.
    fn is_watched(&self, name: &str) -> bool {
        RELEASES.contains(&name) && !self.run.image.heap.is_empty() && self.run.expected.is_none()
    }

    /// Whether the prediction returns too, and frees the blocks that the run has been seen to.
    fn bears_out(&self, prediction: &Execution) -> bool {
        let is_right = |&block: &usize| {
            self.released.contains(&self.layout.start(block)) == prediction.freed.contains(&block)
        };
        prediction.ending == Ending::Returned
            && (!self.is_watched(RELEASES[0]) || self.run.image.heap.iter().all(is_right))
    }

    /// Whether the run is likely to call the symbol, and must have a stub for it.
    fn is_foreseen(&self, name: &str) -> bool {
        name == ASSERT_FAIL
            || self.is_watched(name)
            || EXITS.iter().any(|it| it.0 == name)
            || self.predicted.iter().any(|call| call.name == name)
    }

    /// What a symbol should lead to, if not to what the dynamic linker found.
    fn target(&mut self, name: &'a str, link: &Link) -> Result<Option<u64>, Error> {
        let Run { program, image, .. } = self.run;
        let definition = || program.function(program.find_function(name)?).ok();
        let is_external = || matches!(definition(), Some(Definition::External(_)));
        let is_replaced = || link.is_weak && is_external();
        if let Some(address) = link.own_address.filter(|_| !is_replaced()) {
            return Ok(Some(self.process.base + address));
        }
        let is_it = |object: &keq_ir::ImageObject| object.global.as_deref() == Some(name);
        if let Some(object) = image.objects.iter().position(is_it) {
            return Ok(Some(self.layout.start(object)));
        }
        let needs_stub = self.is_foreseen(name)
            || link.own_address.is_some()
            || !link.is_weak && (is_external() || self.process.look_up(name)?.is_none());
        if !needs_stub {
            return Ok(None);
        }
        let stub = self.process.stubs[self.stubbed.len()];
        if self.stubbed.len() < STUBS - 1 {
            self.stubbed.push(name);
        }
        Ok(Some(stub))
    }

    fn step(&mut self, step: &Step) -> Result<Ending, Error> {
        let entry = (self.run.library.function(&step.entry))
            .ok_or_else(|| Error::Build(format!("it has no `{}`", step.entry)))?;
        let addresses: Vec<u8> = (step.arguments.iter())
            .flat_map(|&object| self.layout.start(object).to_le_bytes())
            .collect();
        let arguments = [
            layout::stash(&mut self.process, &addresses)?,
            self.layout.start(step.result),
        ];
        let mut event = self.process.call(self.process.base + entry, &arguments)?;
        let stop = loop {
            event = match event {
                Event::Returned(_) => return Ok(Ending::Returned),
                Event::Exhausted => return Ok(Ending::Unfinished),
                Event::SanitizerReport(summary) => break ending::of_report(&summary)?,
                Event::Signalled {
                    number,
                    code,
                    address,
                } => break self.signalled(number, code, address)?,
                Event::StubCalled(index, arguments) => {
                    let name = self.stubbed.get(index).ok_or_else(|| {
                        Error::Unsupported("calls to so many external functions".into())
                    })?;
                    let name = *name;
                    if self.is_watched(name) {
                        self.released.insert(arguments.integers[0]);
                        let result = self.process.call_by_name(name, &arguments.integers[..3])?;
                        event = self.process.resume([result, 0])?;
                        continue;
                    }
                    if let Some(ending) = self.ending_by_call(name, &arguments)? {
                        return Ok(ending);
                    }
                    let results = self.answer((name, index), &arguments)?;
                    // No code follows a call that cannot return.
                    if self.stubs.calls.len() == self.predicted.len()
                        && self.predicted.last().is_some_and(|last| last.name == name)
                        && let Some((ending, exit)) = self.final_abort.take()
                    {
                        self.exit = exit.map(|function| (function, arguments.integers[0] as u8));
                        return Ok(ending);
                    }
                    self.process.resume(results)?
                }
            };
        };
        Ok(Ending::Stopped(stop, None))
    }

    fn signalled(&mut self, number: i32, code: i32, address: u64) -> Result<Stop, Error> {
        let signal = Signal {
            number,
            code,
            address,
            in_library: address.wrapping_sub(self.process.base) < self.run.library.size,
        };
        let stop = signal.stop(&mut self.process, self.run.expected)?;
        Ok(match (stop, self.stubs.calls.last(), self.run.expected) {
            // A stub returns even from a function that is declared not to.
            (Stop::Undefined(Fault::Unreachable), Some(call), None) => Stop::by_call(&call.name),
            (stop, ..) => stop,
        })
    }

    fn ending_by_call(
        &mut self,
        name: &str,
        arguments: &Arguments,
    ) -> Result<Option<Ending>, Error> {
        let process = &mut self.process;
        let span = |file: String, line: u64, column: u64| Span {
            file: file.into(),
            line: line as u32,
            column: column as u32,
        };
        let exit = EXITS.iter().find(|it| it.0 == name);
        let (stop, span) = match (name, arguments.integers) {
            (PANIC_HOOK, [message, message_length, file, file_length, line, column, ..]) => {
                let message = process.read_text(message, message_length)?;
                let span = span(process.read_text(file, file_length)?, line, column);
                (ending::of_panic(&message, self.run.expected), Some(span))
            }
            (ASSERT_FAIL, [text, file, line, ..]) => {
                let how = format!("fails the assertion `{}`", process.read_c_string(text)?);
                let span = span(process.read_c_string(file)?, line, 0);
                (Stop::abort(keq_ir::Hazard::Assert, how), Some(span))
            }
            (_, [status, ..]) if exit.is_some() => {
                self.exit = exit
                    .and_then(|it| it.1)
                    .map(|function| (function, status as u8));
                (Stop::by_call(name), None)
            }
            _ => {
                let most = self.run.image.replies.len() + MAX_UNANSWERED_CALLS;
                return Ok((self.stubs.calls.len() >= most).then_some(Ending::Unfinished));
            }
        };
        Ok(Some(Ending::Stopped(stop, span)))
    }

    /// Records the call, makes its writes, and gives the words that it returns.
    fn answer(
        &mut self,
        (name, stub): (&str, usize),
        arguments: &Arguments,
    ) -> Result<[u64; 2], Error> {
        let predicted = self.predicted.get(self.stubs.calls.len());
        let predicted = predicted.map_or(&[][..], |call| &call.arguments);
        let values = match self.stubs.reply(name) {
            Some(reply) => {
                let callbacks = &self.layout.callbacks;
                calls::values(
                    arguments,
                    reply,
                    predicted,
                    callbacks,
                    callbacks.address(stub),
                )?
            }
            None => Vec::new(),
        };
        let mut caller = calls::Caller {
            process: &mut self.process,
            layout: &self.layout,
        };
        Ok(calls::words(self.stubs.answer(
            &mut caller,
            name,
            &values,
        )?))
    }
}
