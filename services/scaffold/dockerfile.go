package scaffold

import (
	"cmp"
	"encoding/json"
	"errors"
	"maps"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"al.essio.dev/pkg/shellescape"
)

// stage is a stage of a Dockerfile, with all that it inherits from earlier ones.
type stage struct {
	name string
	// base is the image at the start of its chain of stages.
	base                string
	workdir, user       string
	entrypoint, command string
	ports               []int
	copies              []copyLine
	runs                []runLine
	// args exist only during the build, and env in the container too.
	args, env map[string]string
}

type copyLine struct {
	sources []string
	// target is absolute. It ends in a slash where it is known to be a directory.
	target string
	// from is set when the sources are not the context's, and fromStage when they are an earlier stage's.
	from, fromStage bool
	chown           bool
}

type runLine struct{ command, workdir string }

// instruction is one logical line.
type instruction struct {
	keyword, rest string
	flags         map[string]string
}

var (
	escapeDirective = regexp.MustCompile("(?i)^(?:#.*\n)*?#\\s*escape\\s*=\\s*`")
	heredoc         = regexp.MustCompile(`(?:^|\s)<<-?["']?([A-Za-z_]\w*)["']?`)
	variable        = regexp.MustCompile(`\$(?:(\w+)|\{(\w+)(?::?-([^}]*))?\})`)
	word            = regexp.MustCompile(`(?:"[^"]*"|'[^']*'|\S)+`)
)

func instructions(text string) []instruction {
	escape := `\`
	if escapeDirective.MatchString(text) {
		escape = "`"
	}
	var all []instruction
	logical := ""
	for lines := strings.Split(text, "\n"); len(lines) > 0; lines = lines[1:] {
		line := strings.TrimRight(lines[0], " \t")
		if bare := strings.TrimSpace(line); bare == "" || bare[0] == '#' {
			continue
		}
		if strings.HasSuffix(logical, " ") {
			line = strings.TrimLeft(line, " \t")
		}
		if start, goesOn := strings.CutSuffix(line, escape); goesOn {
			logical += start
			continue
		}
		in := newInstruction(logical + line)
		logical = ""
		for _, opening := range heredoc.FindAllStringSubmatch(in.rest, -1) {
			end := slices.IndexFunc(lines, func(line string) bool { return strings.TrimSpace(line) == opening[1] })
			if end < 0 {
				break
			}
			if in.rest == opening[0] {
				in.rest = strings.Join(lines[1:end], "\n")
			}
			lines = lines[end:]
		}
		all = append(all, in)
	}
	return all
}

func newInstruction(line string) instruction {
	keyword, rest := firstWord(line)
	in := instruction{keyword: strings.ToUpper(keyword), rest: rest, flags: map[string]string{}}
	for strings.HasPrefix(in.rest, "--") {
		var flag string
		flag, in.rest = firstWord(in.rest)
		name, value, _ := strings.Cut(flag[len("--"):], "=")
		in.flags[name] = value
	}
	return in
}

func firstWord(text string) (first, rest string) {
	text = strings.TrimSpace(text)
	if i := strings.IndexAny(text, " \t"); i >= 0 {
		return text[:i], strings.TrimSpace(text[i:])
	}
	return text, ""
}

// words reads the JSON form or the plain one.
func words(text string) (list []string) {
	if json.Unmarshal([]byte(text), &list) == nil {
		return list
	}
	list = nil
	for _, w := range word.FindAllString(text, -1) {
		list = append(list, strings.NewReplacer(`"`, "", "'", "").Replace(w))
	}
	return list
}

// shellForm reads a command in either form.
func shellForm(text string) string {
	var list []string
	if json.Unmarshal([]byte(text), &list) == nil {
		return shellescape.QuoteCommand(list)
	}
	return text
}

// expand fills in the variables that are known, and leaves the others as written.
func expand(text string, scopes ...map[string]string) string {
	return variable.ReplaceAllStringFunc(text, func(use string) string {
		parts := variable.FindStringSubmatch(use)
		for _, scope := range scopes {
			if value, known := scope[parts[1]+parts[2]]; known {
				return cmp.Or(value, parts[3])
			}
		}
		return cmp.Or(parts[3], use)
	})
}

// parseDockerfile returns at least one stage, or an error.
func parseDockerfile(text string) ([]stage, error) {
	var stages []stage
	global := map[string]string{}
	for _, in := range instructions(text) {
		switch {
		case in.keyword == "FROM":
			from := words(expand(in.rest, global))
			if len(from) == 0 {
				return nil, errors.New("a FROM line names no image")
			}
			stages = append(stages, newStage(from, stages))
		case len(stages) > 0:
			stages[len(stages)-1].apply(in, stages, global)
		case in.keyword == "ARG":
			assign(global, in.rest, global)
		}
	}
	if len(stages) == 0 {
		return nil, errors.New("it has no FROM line")
	}
	return stages, nil
}

func findStage(stages []stage, name string) int {
	return slices.IndexFunc(stages, func(s stage) bool { return s.name != "" && strings.EqualFold(s.name, name) })
}

func newStage(from []string, earlier []stage) stage {
	s := stage{base: from[0], workdir: "/", env: map[string]string{}, args: map[string]string{}}
	if i := findStage(earlier, from[0]); i >= 0 {
		s = earlier[i]
		s.name, s.env, s.args = "", maps.Clone(s.env), maps.Clone(s.args)
		s.ports, s.copies, s.runs = slices.Clone(s.ports), slices.Clone(s.copies), slices.Clone(s.runs)
	} else if imageBase(s.base) == "golang" {
		s.workdir, s.env["GOPATH"] = "/go", "/go"
	}
	if len(from) > 2 {
		s.name = from[2]
	}
	return s
}

func assign(scope map[string]string, text string, fallback map[string]string) {
	for _, pair := range words(text) {
		name, value, hasValue := strings.Cut(pair, "=")
		if !hasValue {
			value = fallback[name]
		}
		scope[name] = value
	}
}

func (s *stage) apply(in instruction, stages []stage, global map[string]string) {
	text := expand(in.rest, s.env, s.args)
	switch in.keyword {
	case "ARG":
		assign(s.args, text, global)
	case "ENV":
		if name, value := firstWord(text); !strings.Contains(name, "=") {
			s.env[name] = strings.Trim(value, `"'`)
		} else {
			assign(s.env, text, nil)
		}
	case "WORKDIR":
		s.workdir = s.resolve(strings.Trim(text, `"'`))
	case "USER":
		s.user, _, _ = strings.Cut(text, ":")
	case "ENTRYPOINT":
		s.entrypoint = shellForm(text)
	case "CMD":
		s.command = shellForm(text)
	case "RUN":
		s.runs = append(s.runs, runLine{shellForm(expand(in.rest, s.args)), s.workdir})
	case "EXPOSE":
		for _, exposed := range words(text) {
			if port, err := strconv.ParseUint(strings.TrimSuffix(strings.ToLower(exposed), "/tcp"), 10, 16); err == nil && port > 0 {
				s.ports = append(s.ports, int(port))
			}
		}
	case "COPY", "ADD":
		s.addCopy(in, words(text), stages)
	}
}

var archive = regexp.MustCompile(`\.(tar|tgz|tar\.\w+)$`)

func (s *stage) addCopy(in instruction, paths []string, stages []stage) {
	if len(paths) < 2 {
		return
	}
	target := paths[len(paths)-1]
	from, hasFrom := in.flags["from"]
	_, chown := in.flags["chown"]
	_, notNumbered := strconv.Atoi(from)
	line := copyLine{target: s.resolve(target), from: hasFrom, fromStage: notNumbered == nil || findStage(stages, from) >= 0, chown: chown}
	if strings.HasSuffix(target, "/") || len(paths) > 2 || line.target == s.workdir {
		line.target += "/"
	}
	line.sources = slices.DeleteFunc(paths[:len(paths)-1], func(source string) bool {
		return strings.HasPrefix(source, "<<") || in.keyword == "ADD" && (strings.Contains(source, "://") || archive.MatchString(source))
	})
	s.copies = append(s.copies, line)
}

func (s *stage) resolve(target string) string {
	if path.IsAbs(target) {
		return path.Clean(target)
	}
	return path.Join(s.workdir, target)
}

// imageRepository is an image's name without tag and digest.
func imageRepository(image string) string {
	image, _, _ = strings.Cut(image, "@")
	if colon := strings.LastIndexByte(image, ':'); colon > strings.LastIndexByte(image, '/') {
		return image[:colon]
	}
	return image
}

func imageBase(image string) string { return path.Base(imageRepository(image)) }
