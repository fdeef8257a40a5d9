package skill

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"toolcrib/internal/catalog"
	"toolcrib/internal/config"
)

// Root is a folder to read.
type Root struct {
	Dir string
	// Kind is what the folder is for: skills, commands or notes.
	Kind catalog.Kind
	// Within, if set, is a folder that no link may lead out of.
	Within string
}

// The folders that clients read, below the user's home and below a project.
const (
	userSkills = ".agents/skills .claude/skills .gemini/skills .cursor/skills .copilot/skills .codex/skills " +
		".codeium/windsurf/skills .config/opencode/skills"
	projectSkills   = ".agents/skills .claude/skills .gemini/skills .cursor/skills .github/skills .windsurf/skills .opencode/skills"
	userCommands    = ".claude/commands .cursor/commands .codex/prompts .config/opencode/commands .config/opencode/command"
	projectCommands = ".claude/commands .cursor/commands .opencode/commands .opencode/command"
)

// Roots gives the folders to read, the one that wins a name first: toolcrib's
// own, those that the config names, the project's, and the user's.
func Roots(home config.Home, cfg *config.Config) []Root {
	var roots []Root
	add := func(kind catalog.Kind, base, within string, dirs []string) {
		for _, dir := range dirs {
			roots = append(roots, Root{filepath.Join(base, dir), kind, within})
		}
	}
	// Notes and commands come first so that they can be kept below a folder of skills.
	add(catalog.KindNote, "", "", slices.Concat([]string{home.Path("notes")}, cfg.Notes))
	add(catalog.KindCommand, "", "", slices.Concat([]string{home.Path("commands")}, cfg.Commands))
	add(catalog.KindSkill, "", "", slices.Concat([]string{home.Skills()}, cfg.Skills))
	user, err := os.UserHomeDir()
	if home.Isolated || err != nil {
		return roots
	}
	// A project may be a stranger's, and could link to any file of the user's.
	if project, err := os.Getwd(); err == nil && project != user {
		add(catalog.KindSkill, project, project, strings.Fields(projectSkills))
		add(catalog.KindCommand, project, project, strings.Fields(projectCommands))
	}
	add(catalog.KindSkill, user, "", strings.Fields(userSkills))
	add(catalog.KindCommand, user, "", strings.Fields(userCommands))
	return roots
}

// holds reports whether path, with its links followed, is within the root's bounds.
func (r Root) holds(path string) bool {
	return r.Within == "" || resolveWithin(r.Within, path) != ""
}

// resolveWithin follows the links in both paths, and gives path relative to dir, or "" if it is outside.
func resolveWithin(dir, path string) string {
	dir, dirErr := filepath.EvalSymlinks(dir)
	path, pathErr := filepath.EvalSymlinks(path)
	relative, err := filepath.Rel(dir, path)
	if dirErr != nil || pathErr != nil || err != nil || !filepath.IsLocal(relative) {
		return ""
	}
	return relative
}
