package toolhub

import (
	"cmp"
	"context"
	"encoding/json"
	"os"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"toolcrib/internal/catalog"
	"toolcrib/internal/wire"
)

type clusterArguments struct {
	Query          string `json:"query"`
	IncludeContext *bool  `json:"include_context"`
	Format         string `json:"response_format"`
}

type clusterAnswer struct {
	Primary       []entry        `json:"primary"`
	Dependencies  []entry        `json:"dependencies"`
	RelatedSkills []relatedSkill `json:"relatedSkills,omitempty"`
	Context       *usage         `json:"context,omitempty"`
	Stats         struct {
		TotalTools int `json:"totalTools"`
		savings
	} `json:"stats"`
}

type relatedSkill struct {
	Name         string          `json:"name"`
	Summary      string          `json:"summary"`
	When         string          `json:"when"`
	TokenSize    json.RawMessage `json:"tokenSize"`
	AgentWritten bool            `json:"agentWritten,omitempty"`
}

type usage struct {
	UsagePatterns []string `json:"usagePatterns"`
	Examples      []string `json:"examples"`
}

func (a adapter) cluster(ctx context.Context, call catalog.Call, arguments clusterArguments) (catalog.Result, error) {
	const primaryHits, depth = 3, 2
	snapshot, all, err := a.shown(ctx, call.Caller)
	if err != nil {
		return nil, err
	}
	primary, err := a.directHits(ctx, call.Caller, arguments.Query, primaryHits)
	if err != nil {
		return nil, err
	}
	n, members := neighbourhood{snapshot, a.shownTo(call.Caller)}, slices.Clone(primary)
	var skills []entry
	for _, hit := range primary {
		members = append(members, n.reach(hit.of.Name, depth, isFirm)...)
		skills = append(skills, n.skillsFor(hit.of)...)
	}
	answer := clusterAnswer{Primary: primary, Dependencies: []entry{}}
	for _, e := range distinct(members)[len(primary):] {
		if e.Type == typeSkill {
			skills = append(skills, e)
		} else {
			answer.Dependencies = append(answer.Dependencies, e)
		}
	}
	for _, skill := range distinct(skills) {
		answer.RelatedSkills = append(answer.RelatedSkills, summarise(skill))
	}
	tools := slices.Concat(primary, answer.Dependencies)
	answer.Stats.TotalTools, answer.Stats.savings = len(tools), savingsOf(tools, all)
	if arguments.IncludeContext == nil || *arguments.IncludeContext {
		answer.Context = usageOf(tools)
	}
	return reply(answer, arguments.Format, answer.write), nil
}

// skillsFor gives the skills next to an entry, or to its server, whichever way the edge points.
func (n neighbourhood) skillsFor(e *catalog.Entry) []entry {
	var skills []entry
	for _, edge := range slices.Concat(n.From(e.Name), n.To(e.Name), n.From(e.Server)) {
		for _, name := range []string{edge.From, edge.To} {
			if other := n.Entry(name); name != e.Name && n.shown(other) && typeOf(other) == typeSkill {
				skills = append(skills, entryOf(other))
			}
		}
	}
	return skills
}

func summarise(skill entry) relatedSkill {
	meta := wire.AsObject(skill.SkillMeta)
	summary := relatedSkill{
		skill.Name, cmp.Or(meta.Text("summary"), skill.Description), cmp.Or(meta.Text("when"), skill.Description),
		meta.Get("tokenSize"), skill.Metadata.AgentWritten,
	}
	if summary.TokenSize == nil {
		size := int64(len(skill.Description))
		if info, err := os.Stat(skill.of.Ref); err == nil {
			size = info.Size()
		}
		summary.TokenSize = catalog.JSON(catalog.Tokens(int(size)))
	}
	return summary
}

func usageOf(entries []entry) *usage {
	u := &usage{UsagePatterns: []string{}, Examples: []string{}}
	for _, e := range entries {
		for _, pattern := range gjson.GetBytes(e.of.Meta, "usagePatterns").Array() {
			if text := pattern.Get("task").Str + ": " + strings.Join(texts(pattern.Get("workflow")), " → "); !slices.Contains(u.UsagePatterns, text) {
				u.UsagePatterns = append(u.UsagePatterns, text)
			}
		}
		if e.Similarity == nil {
			u.UsagePatterns = append(u.UsagePatterns, e.Metadata.RelationFrom+" "+e.Metadata.RelationType+" "+e.Name)
		}
		u.Examples = append(u.Examples, texts(gjson.GetBytes(e.MCPCli, "examples"))...)
	}
	return u
}

func (answer clusterAnswer) write(page *markdown) {
	page.entries("Primary", answer.Primary)
	page.entries("Dependencies", answer.Dependencies)
	var skills []string
	for _, skill := range answer.RelatedSkills {
		skills = append(skills, "**"+skill.Name+"**: "+skill.Summary)
	}
	page.list("Related skills", skills)
	if answer.Context != nil {
		page.list("Usage patterns", answer.Context.UsagePatterns)
		page.list("Examples", answer.Context.Examples)
	}
}
