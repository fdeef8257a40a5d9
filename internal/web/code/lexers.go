package code

import (
	"sync"

	"github.com/alecthomas/chroma/v2"
)

// The rules are our own because chroma's lexers package registers hundreds of
// languages when a program starts.
var (
	pythonLexer = sync.OnceValue(func() chroma.Lexer {
		return newLexer([]chroma.Rule{
			{Pattern: `#[^\n]*`, Type: chroma.Comment},
			// A formatted string can hold code, so it is not made to look inert.
			{Pattern: `(?i)(?:r?[ft]|[ft]r)(?:` + pythonString + `)`, Type: chroma.LiteralStringInterpol},
			{Pattern: `(?i)(?:r?b|br|[ru])?(?:` + pythonString + `)`, Type: chroma.LiteralString},
			{Pattern: `(def|class)([ \t]+)(\w+)`, Type: chroma.ByGroups(chroma.Keyword, chroma.Text, chroma.NameFunction)},
			{Pattern: `(?:and|as|assert|async|await|break|continue|del|elif|else|except|finally|for|from|global|if|import|in|is|` +
				`lambda|nonlocal|not|or|pass|raise|return|try|while|with|yield)\b`, Type: chroma.Keyword},
			{Pattern: `(?:True|False|None)\b|\d[\w.]*`, Type: chroma.LiteralNumber},
		})
	})
	jsonLexer = sync.OnceValue(func() chroma.Lexer {
		return newLexer([]chroma.Rule{
			{Pattern: `"(?>(?:\\.|[^"\\\n])*)"(?=\s*:)`, Type: chroma.NameFunction},
			{Pattern: `"(?>(?:\\.|[^"\\\n])*)"?`, Type: chroma.LiteralString},
			{Pattern: `(?:true|false|null)\b|-?\d[\d.eE+-]*`, Type: chroma.LiteralNumber},
		})
	})
)

// pythonString takes an unclosed string too, so that no text is scanned twice.
const pythonString = `"""(?:\\[\s\S]?|[^\\])*?(?:"""|\z)|'''(?:\\[\s\S]?|[^\\])*?(?:'''|\z)|` +
	`"(?:\\[\s\S]|[^"\\\n])*"?|'(?:\\[\s\S]|[^'\\\n])*'?`

func newLexer(rules []chroma.Rule) chroma.Lexer {
	return chroma.MustNewLexer(&chroma.Config{}, func() chroma.Rules {
		return chroma.Rules{"root": append(rules, chroma.Rule{Pattern: `\w+|\s+|.`, Type: chroma.Text})}
	})
}

func lexerFor(language string) chroma.Lexer {
	switch language {
	case "python":
		return pythonLexer()
	case "json":
		return jsonLexer()
	}
	return nil
}
