//! The optimisations that can be switched off by name.

macro_rules! optimisations {
    ($($(#[$doc:meta])* $variant:ident = $name:literal,)*) => {
        #[derive(Clone, Copy)]
        pub enum Optimisation {
            $($(#[$doc])* $variant,)*
        }

        /// The optimisations that [`crate::Settings::disabled`] can name.
        pub const OPTIMISATIONS: &[&str] = &[$($name),*];
    };
}

optimisations! {
    /// Lanes along whichever dimension is contiguous in memory.
    AnyAxis = "any-axis",
    /// Vector accesses for clamped, divided and masked indices, behind a test.
    CheckedShapes = "checked-shapes",
    /// A version for buffers that do not overlap.
    DisjointBuffers = "disjoint-buffers",
    /// Any tiling for a kernel that cannot tell its groups apart.
    FreeTiles = "free-tiles",
    /// A version with no mask, several registers wide.
    FullGangs = "full-gangs",
    /// Guards and clamps tested once, before a full gang starts.
    Guesses = "guesses",
    /// An atomic minimum or maximum that would change nothing as a read.
    IdleAtomics = "idle-atomics",
    /// Loops that only gather, one work-item at a time.
    ListWalks = "list-walks",
    /// A work-item's own long run of an array, vectorised along the run.
    LongRuns = "long-runs",
    /// Neighbouring accesses of one work-item as one.
    MergedAccesses = "merged-accesses",
    /// Arithmetic in 16 bits where it fits.
    NarrowIntegers = "narrow-integers",
    /// Lines fetched ahead in loops that walk down columns.
    Prefetch = "prefetch",
    /// Gathers that walk along rows as transposed loads.
    RowWalks = "row-walks",
    /// Several rows at once.
    Rows = "rows",
    /// Address spaces and local arrays are known not to overlap.
    SeparateSpaces = "separate-spaces",
    /// A loop of its own for groups whose rows are one gang wide.
    ShortRows = "short-rows",
    /// Additions to a buffer of counters in the thread's own memory first.
    ShadowCounters = "shadow-counters",
    /// A row ends where its remaining work-items have nothing to do.
    SpentRows = "spent-rows",
    /// The last few work-items in a loop that gathers, one at a time.
    Stragglers = "stragglers",
    /// Outputs past the caches.
    StreamingStores = "streaming-stores",
    /// Unmasked copies of loops and guards, for while a gang stays together.
    Together = "together",
    /// A version for when the arguments that are strides are 1.
    UsualStrides = "usual-strides",
    /// Masks as wide as their data.
    WideMasks = "wide-masks",
}

impl Optimisation {
    pub fn name(self) -> &'static str {
        OPTIMISATIONS[self as usize]
    }

    pub fn is_on(self, settings: &crate::Settings) -> bool {
        !settings.disabled.contains(self.name())
    }
}
