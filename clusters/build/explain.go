package build

import (
	"cmp"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/kyaml/yaml"

	"lok8s.dev/lo/internal/finding"
)

var (
	// enteredDir matches the step that kustomize adds to an error for each directory it was in.
	enteredDir = regexp.MustCompile(`recursed (?:accumulation of|merging from) path '([^']*)': `)
	// readFile matches the step for the file that it was reading.
	readFile = regexp.MustCompile(`^(?:accumulating resources: )?(?:accumulation err=')?(?:accumulating|merging) resources from '([^']*)': `)
	// notADirectory is what kustomize adds after trying a faulty file as a directory.
	notADirectory = regexp.MustCompile(`': must build at directory: .*`)
	// pluginConfig and patchText match the configuration and the patch that an error repeats.
	pluginConfig = regexp.MustCompile("(?s)trouble configuring builtin (\\w+) with config: `.*\n`: ")
	patchText    = regexp.MustCompile(`(?s)\[patch: ".*"\]`)
	// dump matches the start of a quoted object, patch or list of literals.
	dump = regexp.MustCompile(`(?s)(\n|\\n|map\[|\{).*`)
)

// explain cuts one of kustomize's nested errors down to the innermost file and cause.
func (s *sources) explain(err error, top string) finding.Finding {
	cause, path := err.Error(), top
	if steps := enteredDir.FindAllStringSubmatchIndex(cause, -1); steps != nil {
		last := steps[len(steps)-1]
		if inner, found := kustomizationIn(cause[last[2]:last[3]], nil); found {
			path = inner
		}
		cause = cause[last[1]:]
	}
	at := s.at(path, nil)
	if match := readFile.FindStringSubmatch(cause); match != nil {
		if _, inDirectory, found := strings.Cut(cause, errNotAFile.Error()+"': "); found {
			cause = inDirectory
		} else {
			at = s.at(filepath.Join(filepath.Dir(path), match[1]), nil)
			cause = notADirectory.ReplaceAllString(cause[len(match[0]):], "")
		}
	}
	if strings.Contains(cause, "external plugins disabled") || strings.Contains(cause, "--enable-helm") {
		return finding.Errorf(at, "a generator or transformer here needs a plugin, and a render never runs a program").
			WithHint("Save the plugin's output in the project and list it under resources.")
	}
	if _, id, found := strings.Cut(cause, "already registered id: "); found {
		return finding.Errorf(at, "%s is defined twice", strings.TrimSuffix(dump.ReplaceAllString(id, ""), ".[noNs]")).
			WithHint("Remove one of the two, or turn it into a patch.")
	}
	cause = patchText.ReplaceAllString(pluginConfig.ReplaceAllString(cause, "$1: "), "an inline patch")
	cause = dump.ReplaceAllString(quotedValue.ReplaceAllString(s.redact(cause), "$1$2"), "")
	cause = strings.ReplaceAll(cause, s.project.Root+string(filepath.Separator), "")
	return finding.Errorf(at, "%s", strings.TrimRight(cause, ": "))
}

// redact hides the known secret values. Very short ones would only garble the words around them.
func (s *sources) redact(message string) string {
	const shortest = 3
	slices.SortFunc(s.secrets, func(a, b string) int { return cmp.Compare(len(b), len(a)) })
	for _, secret := range s.secrets {
		if secret = strings.TrimSpace(secret); len(secret) >= shortest {
			message = strings.ReplaceAll(message, secret, "***")
		}
	}
	return message
}

func (s *sources) hideLiterals(generator *yaml.Node) {
	for _, literal := range items(generator, "literals") {
		s.hidePairs([]string{literal.Value})
	}
}

// hidePairs notes the values of key=value lines. A line without a key may be part of a value.
func (s *sources) hidePairs(lines []string) {
	for _, line := range lines {
		s.secrets = append(s.secrets, line[strings.Index(line, "=")+1:])
	}
}
