package tilt

import (
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"time"

	"lok8s.dev/lo/internal/termtext"
)

// pastBuild is what was known of a build when it ran. Tilt's API gives no reasons, so
// they are worked out from file events and digests, which do not last.
type pastBuild struct {
	buildRecord
	digest, reason string
}

// updates lists a unit's builds and syncs, newest first.
func (j *judge) updates(u unit) []Update {
	resource := j.resources[u.Name]
	records := slices.Clone(resource.Status.BuildHistory)
	slices.Reverse(records)
	if current := resource.Status.CurrentBuild; !current.StartTime.IsZero() {
		records = append(records, current)
	}
	var builds []pastBuild
	var updates []Update
	for _, record := range records {
		build := pastBuild{buildRecord: record, digest: resource.digest()}
		var before pastBuild
		for _, other := range slices.Concat(j.past[u.Name], builds) {
			if other.StartTime.Equal(record.StartTime) {
				build.digest, build.reason = other.digest, other.reason
			} else if other.StartTime.Before(record.StartTime) && !other.StartTime.Before(before.StartTime) {
				before = other
			}
		}
		// File events come on another stream, and may be a little late.
		if build.reason == "" || build.reason == askedFor && record.FinishTime.IsZero() {
			build.reason = j.reason(resource, build, before)
		}
		builds = append(builds, build)
		updates = append(updates, Update{
			Sync: record.isSync(), Started: record.StartTime, Finished: record.FinishTime,
			Reason: build.reason, Error: termtext.Line(buildCause(record.Error)),
		})
	}
	j.past[u.Name] = builds
	slices.Reverse(updates)
	return updates
}

const askedFor = "asked for"

// reason explains a build. Before is zero when no earlier one is known.
func (j *judge) reason(resource uiResource, build, before pastBuild) string {
	files := j.changedFiles(resource, before.StartTime, build.StartTime)
	isFirst := before.StartTime.IsZero()
	switch {
	case !isFirst && !build.isSync() && build.digest != before.digest:
		return "configuration changed"
	case isFirst && !build.isSync() && resource.Status.TriggerMode.atStart():
		return "first build"
	case len(files) == 1:
		return termtext.Line(files[0]) + " changed"
	case len(files) > 1:
		return fmt.Sprintf("%d files changed", len(files))
	case build.isSync():
		return "a new container"
	case before.isSync() && before.Error != "" && build.StartTime.Sub(before.FinishTime) < time.Second:
		return "the sync failed"
	default:
		return askedFor
	}
}

// changedFiles lists what Tilt saw change for a resource between two moments.
func (j *judge) changedFiles(resource uiResource, after, until time.Time) []string {
	files := map[string]string{}
	for _, watch := range j.watches {
		target := watch.Metadata.Annotations[targetAnnotation]
		if !slices.ContainsFunc(resource.Status.Specs, func(spec struct{ ID string }) bool { return spec.ID == target }) {
			continue
		}
		for _, event := range watch.Status.FileEvents {
			if event.Time.After(after) && !event.Time.After(until) {
				for _, path := range event.SeenFiles {
					files[path] = watch.shorten(path)
				}
			}
		}
	}
	return slices.Collect(maps.Values(files))
}

// shorten spells a path from the watched directory that holds it.
func (w fileWatch) shorten(path string) string {
	for _, dir := range w.Spec.WatchedPaths {
		if inside, err := filepath.Rel(dir, path); err == nil && inside != "." && filepath.IsLocal(inside) {
			return inside
		}
	}
	return filepath.Base(path)
}
