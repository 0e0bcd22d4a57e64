//! What a run ends with besides the program's own output: a profile, a trace, or a part of the lab's page.

use std::sync::Arc;

use minicuda_compiler::diagnostic::Diagnostic;
use minicuda_compiler::source::Sources;
use minicuda_vgpu::profiler::LaunchReport;
use minicuda_vgpu::walk::Recording;
use minicuda_vgpu::{Device, Profile};

use crate::lab;
use crate::profile::Session;
use crate::profile::timeline::{Activity, Task};
use crate::settings::Settings;

/// What was seen of a run.
#[derive(Default)]
pub struct Observed {
    launches: Vec<Arc<LaunchReport>>,
    activities: Vec<Activity>,
    recording: Recording,
}

impl Observed {
    /// Of launches that had no host program.
    pub fn on(device: &mut Device) -> Self {
        Self { launches: device.take_reports(), activities: Vec::new(), recording: device.stop_recording() }
    }

    pub(crate) fn of_program(activities: Vec<Activity>, recording: Recording) -> Self {
        let grids = activities
            .iter()
            .filter_map(|it| if let Task::Kernel(grids) = &it.task { Some(grids) } else { None });
        Self { launches: grids.flatten().cloned().collect(), activities, recording }
    }

    pub fn is_empty(&self) -> bool {
        self.launches.is_empty() && self.recording.launches.is_empty()
    }

    /// Prints or saves what the settings ask for. `reported` is what has been said about `sources` so far, and
    /// what this returns is still to be.
    pub fn conclude(
        self,
        settings: &Settings,
        device: &Profile,
        reported: &[Diagnostic],
        sources: &Sources,
    ) -> Vec<Diagnostic> {
        let Self { launches, activities, recording } = self;
        let session = Session { device, launches, activities };
        match (&settings.walk, &settings.lab_part) {
            (Some(walk), Some(path)) => {
                let problem = walk.problem_with(&recording);
                let reported = [reported, problem.as_slice()].concat();
                problem
                    .into_iter()
                    .chain(lab::save(&lab::walks_part(recording, &reported, sources), path))
                    .collect()
            }
            (Some(walk), None) => walk.print(&recording),
            (None, _) if !settings.profile => Vec::new(),
            (None, Some(path)) => Vec::from_iter(lab::save(&lab::figures_part(&session), path)),
            (None, None) => settings.profiling.conclude(session),
        }
    }
}
