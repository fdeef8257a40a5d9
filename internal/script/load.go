package script

import (
	"bytes"
	"cmp"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"toolcrib/internal/config"
	"toolcrib/internal/folder"
	"toolcrib/internal/pysig"
)

// load reads a file. It gives errNotScript for data and documents.
func load(path string) (*script, error) {
	const sniffed = 512
	start, err := folder.ReadStart(path, sniffed)
	if err != nil {
		return nil, err
	}
	s := &script{path: path}
	s.interpreter, s.assignments = interpreterOf(path, firstLines(start))
	if s.interpreter == nil && isBareCommand(path, start) {
		s.interpreter = usualInterpreter(".sh")
	}
	if s.interpreter == nil {
		return s, s.readExecutable(start)
	}
	data, err := folder.ReadStart(path, maxSource)
	if err != nil {
		return nil, err
	}
	s.source = string(config.DecodeText(data))
	if strings.TrimSpace(s.source) == "" {
		return nil, errNotScript
	}
	s.needsCopy = len(data) < maxSource && s.trips(data)
	return s, s.readSource()
}

// firstLines decodes the start of a file, less a last line that may end within a character.
func firstLines(start []byte) string {
	if end := bytes.LastIndexByte(start, '\n'); end > 0 && bytes.IndexByte(start, 0) < 0 {
		start = start[:end]
	}
	return string(config.DecodeText(start))
}

// isBareCommand reports whether a shell would run the file itself: a text with
// the run bit, and no shebang or extension. On some disks every file has that
// bit, so a name such as LICENSE or Makefile counts as a document's.
func isBareCommand(path string, start []byte) bool {
	name := filepath.Base(path)
	if strings.Contains(name, ".") || 'A' <= name[0] && name[0] <= 'Z' || bytes.IndexByte(start, 0) >= 0 {
		return false
	}
	info, err := os.Stat(path)
	return err == nil && info.Mode()&0o100 != 0
}

func (s *script) readExecutable(start []byte) error {
	extension := strings.ToLower(filepath.Ext(s.path))
	library := extension == ".so" || extension == ".dylib" || extension == ".dll" || extension == ".node" ||
		extension == ".pyd" || extension == ".o" || strings.Contains(filepath.Base(s.path), ".so.")
	native := slices.ContainsFunc([]string{"\x7fELF", "\xcf\xfa\xed\xfe", "\xca\xfe\xba\xbe\x00\x00\x00\x02"}, func(magic string) bool {
		return bytes.HasPrefix(start, []byte(magic))
	})
	if runtime.GOOS == "windows" {
		native = extension == ".exe"
	}
	info, err := os.Stat(s.path)
	if err != nil {
		return err
	}
	if !native || library {
		return errNotScript
	}
	s.needsCopy = runtime.GOOS != "windows" && info.Mode()&0o100 == 0
	s.takeArgumentList()
	return nil
}

// trips reports whether the way a file is saved would trip its interpreter.
func (s *script) trips(data []byte) bool {
	first, _, _ := bytes.Cut(data, []byte("\n"))
	wide := bytes.IndexByte(first, 0) >= 0
	switch {
	case s.runsWith("pwsh", "powershell", batch):
		return false
	case s.isPython():
		return wide || bytes.Count(first, []byte("\r")) > 1 // uv does not take a lone CR for a line end
	}
	return wide || bytes.HasPrefix(data, []byte("\ufeff")) || bytes.IndexByte(first, '\r') >= 0 ||
		s.runsWith("sh", "bash", "zsh", "dash", "ksh") && bytes.Contains(data, []byte("\r\n")) && bytes.IndexByte(data, 0) < 0
}

func (s *script) readSource() error {
	blocks := leadingComments(s.source)
	var python pysig.File
	if s.isPython() {
		var err error
		if s.packages, err = readInlineMetadata(s.source); err != nil {
			return err
		}
		if python = pysig.Read(s.source); python.Doc != "" {
			blocks = slices.Insert(blocks, 0, docstringBlock(python.Doc, python.DocLine))
		}
	}
	if err := s.read(blocks); err != nil {
		return err
	}
	s.main = python.Main
	if python.Parser != nil {
		s.description = cmp.Or(s.description, python.Parser.Description)
	}
	if s.main != nil {
		s.description = cmp.Or(s.description, s.main.Doc)
	}
	s.chooseConvention(python.Parser)
	return nil
}

func (s *script) chooseConvention(parser *pysig.Parser) {
	// A main that the file never calls is there for us to call.
	callsMain := parser == nil && s.main != nil && !s.main.Unguarded && (!s.main.Used || s.main.Typed && s.params == nil)
	switch {
	case s.params != nil:
		s.convention = declared
	case parser != nil && !parser.Partial:
		s.convention, s.params = commandLine, parser.Options
	case callsMain || parser == nil && s.main != nil && s.main.Typed:
		s.convention = declared
		for _, p := range s.main.Params {
			p.Required = p.Required && (!callsMain || !p.Type.Nullable()) // the launcher passes None
			s.params = append(s.params, pysig.Option{Param: p})
		}
	default:
		s.takeArgumentList()
	}
	if callsMain {
		s.convention = typedMain
	}
}

func (s *script) takeArgumentList() {
	s.convention = argumentList
	s.params = []pysig.Option{{Style: pysig.Listed, Param: pysig.Param{
		Name: "args", Description: "Command-line arguments", Type: pysig.Type{Name: "array", Items: &pysig.Type{Name: "string"}},
	}}}
}
