//! Runs each round of a verdict as a Slurm job array.

use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};
use std::time::{Duration, Instant};

use ddcheck::{Cluster, Error, Options, Order, Shard};

use crate::output::report_error;

/// A task that fails this often is not submitted again.
const ATTEMPTS: usize = 4;
/// The queue is asked after a tenth of the time waited so far, within these bounds.
const POLLING: [Duration; 2] = [Duration::from_millis(250), Duration::from_secs(30)];
/// A network file system may take this long to show what another node wrote.
const FILE_SYSTEM_LAG: Duration = Duration::from_secs(65);
const GLANCE: Duration = Duration::from_millis(50);
/// What a task's log ends with when all went well.
const FINISHED: &str = "finished";

#[derive(Debug)]
pub struct Slurm {
    /// The tasks in each array.
    pub jobs: u32,
    /// The user's options for `sbatch`.
    pub options: Vec<String>,
    pub store: PathBuf,
}

/// A submitted array. Dropping it cancels what is left of it.
struct Job {
    id: String,
    /// The option that names its cluster, in a federation.
    cluster: Option<String>,
    has_ended: bool,
}

fn run(command: &mut Command, input: &str) -> Result<Output, Error> {
    let name = command.get_program().to_string_lossy().into_owned();
    // In a group of its own, a Ctrl-C cannot end sbatch between submitting a job and naming it.
    #[cfg(unix)]
    std::os::unix::process::CommandExt::process_group(command, 0);
    let started = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn();
    let mut child = started.map_err(|error| Error::new(format!("cannot run {name}: {error}")))?;
    // A command that refuses its options never reads this, and its own message says more.
    let _ = child.stdin.take().map(|mut stdin| stdin.write_all(input.as_bytes()));
    child.wait_with_output().map_err(Error::new)
}

/// Sleeps, and tells whether the run goes on.
fn pause(length: Duration, options: &Options) -> bool {
    let start = Instant::now();
    while start.elapsed() < length && !options.monitor.is_stopped() {
        std::thread::sleep(GLANCE);
    }
    !options.monitor.is_stopped()
}

impl Job {
    /// Returns when no task is left in the queue, or the run is stopped.
    fn wait(&mut self, options: &Options) -> Result<(), Error> {
        let start = Instant::now();
        while !self.has_ended && pause((start.elapsed() / 10).clamp(POLLING[0], POLLING[1]), options) {
            let mut squeue = Command::new("squeue");
            // The user's defaults for squeue may hide a job.
            std::env::vars_os()
                .filter(|(name, _)| name.to_string_lossy().starts_with("SQUEUE_"))
                .for_each(|(name, _)| _ = squeue.env_remove(name));
            let queue = run(squeue.args(["--noheader", "--format=%F", "--jobs", &self.id]).args(&self.cluster), "")?;
            // Any other failure is taken for a busy controller, and the job is still waited for.
            self.has_ended = match queue.status.success() {
                true => String::from_utf8_lossy(&queue.stdout).lines().all(|line| line.trim() != self.id),
                false => String::from_utf8_lossy(&queue.stderr).contains("Invalid job id"),
            };
        }
        Ok(())
    }
}

impl Drop for Job {
    fn drop(&mut self) {
        if !self.has_ended {
            let cancelled = run(Command::new("scancel").args(&self.cluster).arg(&self.id), "")
                .is_ok_and(|output| output.status.success());
            report_error(&format!(
                "note: job {} {}",
                self.id,
                if cancelled { "was cancelled" } else { "could not be cancelled" }
            ));
        }
    }
}

fn quoted(path: &Path) -> Result<String, Error> {
    let text = path.to_str().ok_or_else(|| Error::new(format!("{} is not valid Unicode", path.display())))?;
    Ok(shlex::try_quote(text).map_err(Error::new)?.into())
}

/// Ascending indices as sbatch takes them, as in "1-3,7".
fn array(tasks: &[u32]) -> String {
    let runs = tasks.chunk_by(|left, right| left + 1 == *right).map(|run| format!("{}-{}", run[0], run[run.len() - 1]));
    runs.collect::<Vec<_>>().join(",")
}

impl Slurm {
    fn log(&self, job: &Job, task: u32) -> PathBuf {
        self.store.join("logs").join(format!("{}-{task}.log", job.id))
    }

    /// The script makes its own log, because Slurm reads patterns into the name of one.
    fn script(&self, order: &Order, options: &Options) -> Result<String, Error> {
        let [folder, program] =
            [std::env::current_dir(), std::env::current_exe()].map(|path| quoted(&path.map_err(Error::new)?));
        let (store, arguments) =
            (quoted(&self.store)?, shlex::try_join(order.arguments.iter().map(String::as_str)).map_err(Error::new)?);
        Ok(format!(
            "#!/bin/sh\n\
             cd {} || exit\n\
             exec >{store}\"/logs/$SLURM_ARRAY_JOB_ID-$SLURM_ARRAY_TASK_ID.log\" 2>&1\n\
             {} simulate --seed {} --store={store} --shard \"$SLURM_ARRAY_TASK_ID/{}\" \\\n\
             --threads \"${{SLURM_CPUS_PER_TASK:-${{SLURM_CPUS_ON_NODE:-1}}}}\" --round {arguments} <<'ROUND' || exit\n\
             {}\nROUND\necho {FINISHED}\n",
            folder?,
            program?,
            options.seed,
            self.jobs,
            serde_json::to_string(order.round).map_err(Error::new)?,
        ))
    }

    fn submit(&self, script: &str, tasks: &[u32]) -> Result<Job, Error> {
        let mut sbatch = Command::new("sbatch");
        // Of a repeated option the last counts, so the user may change those in front.
        sbatch.args(["--job-name=ddcheck", "--output=/dev/null"]).args(&self.options).args([
            "--parsable",
            "--array",
            &array(tasks),
        ]);
        let output = run(sbatch.env_remove("SLURM_CPUS_PER_TASK"), script)?;
        let (answer, complaint) = (String::from_utf8_lossy(&output.stdout), String::from_utf8_lossy(&output.stderr));
        let mut fields = answer.lines().last().unwrap_or_default().trim().split(';');
        match fields.next().filter(|id| id.parse::<u64>().is_ok()) {
            Some(id) => Ok(Job {
                id: id.into(),
                cluster: fields.next().map(|name| format!("--clusters={name}")),
                has_ended: false,
            }),
            None => Err(Error::new(format!("sbatch submitted no job: {}", complaint.trim()))),
        }
    }

    /// Those of these tasks whose trials are not in the store.
    fn undone(&self, mut tasks: Vec<u32>, order: &Order, options: &Options) -> Result<Vec<u32>, Error> {
        options.store.iter().try_for_each(|store| store.refresh()).map_err(Error::new)?;
        let done = tasks.iter().filter_map(|&task| Shard::new(task, self.jobs)).map(order.is_done);
        let mut done = done.collect::<Result<Vec<bool>, _>>()?.into_iter();
        tasks.retain(|_| done.next() == Some(false));
        Ok(tasks)
    }
}

impl Cluster for Slurm {
    fn run(&self, order: &Order, options: &Options) -> Result<(), Error> {
        let logs = self.store.join("logs");
        fs::create_dir_all(&logs).map_err(|error| Error::new(format!("cannot create {}: {error}", logs.display())))?;
        let (script, mut tasks) =
            (self.script(order, options)?, self.undone((1..=self.jobs).collect(), order, options)?);
        let mut failures = 0;
        while !tasks.is_empty() {
            let (mut job, size_before) =
                (self.submit(&script, &tasks)?, options.store.as_ref().map(|store| store.bytes()));
            job.wait(options)?;
            if options.monitor.is_stopped() {
                return Ok(());
            }
            let last_words = |task: u32| {
                Some(fs::read_to_string(self.log(&job, task)).ok()?.lines().find(|line| !line.is_empty())?.to_owned())
            };
            let (ended, mut failed) = (Instant::now(), self.undone(tasks.clone(), order, options)?);
            while failed.iter().any(|&task| last_words(task).as_deref() == Some(FINISHED)) {
                if ended.elapsed() > FILE_SYSTEM_LAG {
                    return Err(Error::new(format!(
                        "job {} stored other trials than it was asked for; has the claim changed?",
                        job.id
                    )));
                }
                if !pause(Duration::from_secs(1), options) {
                    return Ok(());
                }
                failed = self.undone(failed, order, options)?;
            }
            for &task in &tasks {
                if failed.contains(&task) {
                    let cause = last_words(task).unwrap_or("it was killed, ran out of time or could not start".into());
                    report_error(&format!(
                        "warning: task {task} of job {} did not finish, and is redone: {cause}",
                        job.id
                    ));
                } else {
                    // A log that stays does no harm.
                    let _ = fs::remove_file(self.log(&job, task));
                }
            }
            // A task that runs out of time keeps its trials, so each attempt may get further.
            failures = if options.store.as_ref().map(|store| store.bytes()) == size_before { failures + 1 } else { 0 };
            if failures == ATTEMPTS {
                return Err(Error::new(format!(
                    "{ATTEMPTS} job arrays in a row stored nothing; see {}",
                    logs.display()
                )));
            }
            tasks = failed;
        }
        Ok(())
    }
}
