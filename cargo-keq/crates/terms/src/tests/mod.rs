mod forms;
// The solver's tests use these two as well.
mod notation;
mod programs;
mod rewriting;
