package pysig

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"toolcrib/internal/catalog"
)

func show(p Param) string {
	text := p.Name + " " + string(catalog.JSON(p.Type))
	if p.Default != nil {
		text += " =" + string(p.Default)
	}
	if p.Required {
		text += " required"
	}
	return strings.TrimSpace(text + " " + p.Description)
}

const prelude = `
LIMIT = 9_007_199_254_740_993
Mode = Literal["a", "b"]
class Colour(str, enum.Enum):
    RED = "red"
    BLUE = "blue"
    def loud(self):
        shout = "no"
`

func TestParametersOfMain(t *testing.T) {
	for declared, want := range map[string]string{
		`x: str`:                             `x {"type":"string"} required`,
		`x: list[str] = ["a, b", 'c']`:       `x {"type":"array","items":{"type":"string"}} =["a, b","c"]`,
		`*, x: typing.Optional[int] = None`:  `x {"type":"integer"}`,
		`x: int | None`:                      `x {"anyOf":[{"type":"integer"},{"type":"null"}]} required`,
		`x: "float" = 1.10`:                  `x {"type":"number"} =1.10`,
		`x: int = LIMIT, /`:                  `x {"type":"integer"} =9007199254740993`,
		`x: int = 0x10`:                      `x {"type":"integer"} =16`,
		`x: float = -.5`:                     `x {"type":"number"} =-0.5`,
		`x: Mode = "a"`:                      `x {"type":"string","enum":["a","b"]} ="a"`,
		`x: Colour = Colour.RED`:             `x {"type":"string","enum":["red","blue"]}`,
		`x: Annotated[Path, "Where"]`:        `x {"type":"string"} required Where`,
		`x: dict[str, Any] = {"k": (1, 2)}`:  `x {"type":"object"} ={"k":[1,2]}`,
		`x: tuple[int, ...] = ()`:            `x {"type":"array","items":{"type":"integer"}} =[]`,
		`x: str = os.getenv("A", ")")`:       `x {"type":"string"}`,
		`x: str = f"{HOME}"`:                 `x {"type":"string"}`,
		`x: str = "a\n\u00e9" r"\d"`:         `x {"type":"string"} ="a\né\\d"`,
		`x: int = typer.Option(3, help="N")`: `x {"type":"integer"} =3 N`,
		`x: int = typer.Argument(...)`:       `x {"type":"integer"} required`,
		`x: Unknown | int`:                   `x {} required`,
		"\n  x=True,  # why, (\n":            `x {"type":"boolean"} =true`,
	} {
		main := Read(prelude + "async def main(" + declared + ") -> None: ...\n").Main
		if main == nil || len(main.Params) != 1 || show(main.Params[0]) != want {
			t.Errorf("main(%s) = %+v, want %s", declared, main, want)
		}
	}
}

func TestDocstringStyles(t *testing.T) {
	for _, section := range []string{
		"Args:\n        a (int): First\n            line\n        b: Second\n\n    Returns:\n        Nothing",
		":param int a: First\n        line\n    :param b: Second\n    :return: Nothing",
		"Parameters\n    ----------\n    a : int\n        First line\n    b : str\n        Second\n",
	} {
		main := Read("def main(a: int, b: str):\n    '''Do it.\n\n    " + section + "\n    '''\n").Main
		if got := main.Doc + "|" + main.Params[0].Description + "|" + main.Params[1].Description; got != "Do it.|First line|Second" {
			t.Errorf("%s\ngave %s", section, got)
		}
	}
}

func TestOnlyTheTopLevelMainCounts(t *testing.T) {
	file := Read("# a comment\n'''Doc with\ndef main(fake: int): in it.'''\nclass A:\n    def main(self, x: int): ...\n")
	if file.Main != nil || file.DocLine != 2 || !strings.HasPrefix(file.Doc, "Doc with") {
		t.Errorf("got %+v", file)
	}
}

const parserSource = `
import argparse
def build():
    p = argparse.ArgumentParser(description=("Sort " "things."))
    p.add_argument("files", nargs="+", help="100%% of them")
    p.add_argument("-n", "--max-count", type=int, default=5, help="at most %(default)s")
    p.add_argument("--order", choices=["asc", "desc"], required=True)
    p.add_argument("-v", action="count")
    p.add_argument("--dry-run", action="store_true")
    p.add_argument("--colour", action=argparse.BooleanOptionalAction)
    p.add_argument("--tag", action="append")
    p.add_argument("--version", action="version", version="1")
`

func TestArgparse(t *testing.T) {
	parser := Read(parserSource).Parser
	var got []string
	for _, o := range parser.Options {
		got = append(got, fmt.Sprintf("%s|%d|%s", o.Flag, o.Style, show(o.Param)))
	}
	want := `|5|files {"type":"array","items":{"type":"string"}} required 100% of them
--max-count|0|max_count {"type":"integer"} =5 at most 5
--order|0|order {"type":"string","enum":["asc","desc"]} required
-v|3|v {"type":"integer"}
--dry-run|1|dry_run {"type":"boolean"}
--colour|2|colour {"type":"boolean"}
--tag|4|tag {"type":"array","items":{"type":"string"}}`
	if strings.Join(got, "\n") != want || parser.Partial || parser.Description != "Sort things." {
		t.Errorf("got %+v:\n%s", parser, strings.Join(got, "\n"))
	}
	for _, more := range []string{`p.add_subparsers()`, `p.add_argument(f"--{name}")`, `p.add_argument("-x", **more)`} {
		if !Read(parserSource + more).Parser.Partial {
			t.Errorf("%s left the options looking complete", more)
		}
	}
}

func TestSemicolonsEndStatements(t *testing.T) {
	file := Read("import argparse; p = argparse.ArgumentParser(); p.add_argument('a'); p.add_argument('--b', help=';');\ndef main(): pass")
	if len(file.Parser.Options) != 2 || file.Main == nil {
		t.Errorf("got %+v and %+v", file.Parser, file.Main)
	}
}

func FuzzRead(f *testing.F) {
	f.Add(parserSource)
	f.Add(prelude + "def main(a: Mode, b: dict = {'a': [1e3]}, *c, **d):\n  '''Args:\n  a: x'''")
	f.Add("A = [A, A, A, A, A, A, A]\nB = B | B | B | B\ndef main(x: B = A): '\\")
	f.Fuzz(func(t *testing.T, source string) {
		if _, err := json.Marshal(Read(source)); err != nil {
			t.Fatalf("a default is not JSON: %v", err)
		}
	})
}
