package registry

import (
	"archive/tar"
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"
	"time"
)

const (
	storageDir = dataDir + "/docker/registry/v2"
	// documentLimit is the largest manifest that distribution accepts.
	documentLimit = 4 << 20
	// blobsAtOnce keeps tar's arguments within any system's limit.
	blobsAtOnce = 1000
)

// listTags prints the path of each repository, and path:digest of each tag. What goes
// while it runs is no error.
const listTags = `cd "$1/repositories" 2>/dev/null || exit 0
find . -name _layers -prune -o -name _uploads -prune -o -name _manifests -prune -print | while read -r dir; do
	echo "$dir"
	for link in "$dir"/tags/*/current/link; do
		digest=
		if [ -f "$link" ]; then read -r digest <"$link"; echo "$link:$digest"; fi
	done
done`

// packBlobs prints a tar archive of those paths on its input that exist. Not every tar has -T.
const packBlobs = `cd "$1/blobs" || exit
held=$(while read -r blob; do [ ! -f "$blob" ] || echo "$blob"; done)
[ -z "$held" ] || tar -cf - $held`

var (
	tagLine      = regexp.MustCompile(`^\./(.+?)/_manifests(?:/tags/([^/]+)/current/link:(\w+:[0-9a-f]{32,}))?$`)
	digestSyntax = regexp.MustCompile(`^(\w+):(([0-9a-f]{2})[0-9a-f]{30,})$`)
)

// storage reads a registry's files. Its API will not do: a mirror passes questions about tags,
// and about whatever it lacks, to its upstream. It also takes only a few commands for hundreds of tags.
type storage struct {
	dir  string
	exec func(ctx context.Context, stdin []byte, command ...string) ([]byte, error)
}

type descriptor struct {
	Digest string
	Size   int64
}

// document is what we need of an index, a manifest or an image's configuration.
type document struct {
	Manifests []descriptor
	Config    descriptor
	Layers    []descriptor
	Created   time.Time
}

// documents holds them by digest.
type documents map[string]document

func (s storage) repositories(ctx context.Context) ([]Repository, error) {
	listing, err := s.exec(ctx, nil, "sh", "-c", listTags, "sh", s.dir)
	if err != nil {
		return nil, err
	}
	tags := map[string][]Tag{}
	var digests []string
	for line := range strings.SplitSeq(string(listing), "\n") {
		switch match := tagLine.FindStringSubmatch(line); {
		case match == nil:
		case match[2] == "":
			tags[match[1]] = []Tag{}
		default:
			tags[match[1]] = append(tags[match[1]], Tag{Name: match[2], Digest: match[3]})
			digests = append(digests, match[3])
		}
	}
	held, err := s.follow(ctx, digests)
	if err != nil {
		return nil, err
	}
	repositories := []Repository{}
	for _, name := range slices.Sorted(maps.Keys(tags)) {
		for i := range tags[name] {
			held.describe(&tags[name][i])
		}
		slices.SortFunc(tags[name], func(a, b Tag) int { return cmp.Or(b.Created.Compare(a.Created), cmp.Compare(a.Name, b.Name)) })
		repositories = append(repositories, Repository{Name: name, Tags: tags[name]})
	}
	return repositories, nil
}

// follow reads the documents, and level by level those that they refer to.
func (s storage) follow(ctx context.Context, digests []string) (documents, error) {
	held := documents{}
	for len(digests) > 0 {
		level := documents{}
		for batch := range slices.Chunk(digests, blobsAtOnce) {
			found, err := s.read(ctx, batch)
			if err != nil {
				return nil, err
			}
			maps.Copy(level, found)
		}
		maps.Copy(held, level)
		digests = nil
		for _, found := range level {
			for _, next := range append(slices.Clone(found.Manifests), found.Config) {
				if _, known := held[next.Digest]; !known && next.Digest != "" && next.Size <= documentLimit {
					digests = append(digests, next.Digest)
				}
			}
		}
	}
	return held, nil
}

// read leaves out what the registry lacks, as a mirror does the platforms that nobody asked for.
func (s storage) read(ctx context.Context, digests []string) (documents, error) {
	wanted := map[string]string{}
	for _, digest := range digests {
		if match := digestSyntax.FindStringSubmatch(digest); match != nil {
			wanted[path.Join(match[1], match[3], match[2], "data")] = digest
		}
	}
	paths := strings.Join(slices.Collect(maps.Keys(wanted)), "\n") + "\n"
	packed, err := s.exec(ctx, []byte(paths), "sh", "-c", packBlobs, "sh", s.dir)
	if err != nil {
		return nil, err
	}
	found := documents{}
	for archive := tar.NewReader(bytes.NewReader(packed)); ; {
		header, err := archive.Next()
		if errors.Is(err, io.EOF) {
			return found, nil
		}
		if err != nil {
			return nil, fmt.Errorf("reading the registry's files: %w", err)
		}
		var content document
		// An artifact's configuration may be anything, and is then left out.
		if json.NewDecoder(archive).Decode(&content) == nil {
			found[wanted[header.Name]] = content
		}
	}
}

// describe fills in what follows from the tag's digest. A layer that platforms share counts once.
func (d documents) describe(tag *Tag) {
	sizes := map[string]int64{}
	var visit func(manifest document)
	visit = func(manifest document) {
		for _, blob := range append(slices.Clone(manifest.Layers), manifest.Config) {
			sizes[blob.Digest] = blob.Size
		}
		// Reproducible builds all claim to be from 1970.
		if created := d[manifest.Config.Digest].Created; created.Unix() > 0 && created.After(tag.Created) {
			tag.Created = created
		}
		for _, part := range manifest.Manifests {
			if !slices.Contains(tag.parts, part.Digest) {
				tag.parts = append(tag.parts, part.Digest)
				visit(d[part.Digest])
			}
		}
	}
	visit(d[tag.Digest])
	for _, size := range sizes {
		tag.SizeBytes += size
	}
}
