package services

import "lok8s.dev/lo/internal/yamldoc"

// argument is a keyword argument of a Tilt function, with the type that Tilt takes.
type argument struct {
	name string
	read func(yamldoc.Value) OptionValue
}

// dockerBuildOptions are the arguments of docker_build in Tilt 0.36, less those that lo sets.
var dockerBuildOptions = []argument{
	{"cache_from", textOrList},
	{"container_args", textList},
	{"dockerfile_contents", text},
	{"entrypoint", textOrList},
	{"extra_hosts", textOrList},
	{"extra_tag", textOrList},
	{"ignore", textOrList},
	{"match_in_env_vars", flag},
	{"network", text},
	{"only", textOrList},
	{"platform", text},
	{"pull", flag},
	{"secret", textOrList},
	{"ssh", textOrList},
	{"target", text},
}

// localResourceOptions are the arguments of local_resource that YAML can express, less those that lo sets.
var localResourceOptions = []argument{
	{"allow_parallel", flag},
	{"auto_init", flag},
	{"cmd_bat", textOrList},
	{"dir", text},
	{"ignore", textOrList},
	{"labels", textOrList},
	{"links", textOrList},
	{"serve_cmd", textOrList},
	{"serve_cmd_bat", textOrList},
	{"serve_dir", text},
}

func readOptions(m *yamldoc.Map, arguments []argument) []Option {
	var options []Option
	for _, argument := range arguments {
		if v := m.Get(argument.name); v.IsSet() {
			options = append(options, Option{Name: argument.name, Value: argument.read(v)})
		}
	}
	return options
}

func text(v yamldoc.Value) OptionValue     { return Text(v.Text("")) }
func flag(v yamldoc.Value) OptionValue     { return Flag(v.Bool(false)) }
func textList(v yamldoc.Value) OptionValue { return TextList(yamldoc.Texts(v.List())) }

// textOrList keeps the form: to Tilt, an entrypoint as text is a shell command and as a list is not.
func textOrList(v yamldoc.Value) OptionValue {
	if v.IsList() {
		return textList(v)
	}
	return text(v)
}
