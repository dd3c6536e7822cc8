package yamldoc

// Parse reads bytes as File reads a file, named f.yaml.
func (r *Reader) Parse(data string) (Value, error) {
	text, err := decode([]byte(data), "f.yaml")
	if err != nil {
		return Value{}, err
	}
	return r.parse(text, "f.yaml")
}
