package chainer

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"toolcrib/internal/catalog"
	"toolcrib/internal/chain"
	"toolcrib/internal/chain/transform"
	"toolcrib/internal/schema"
)

type prepareArguments struct {
	pathArguments
	Skills     *bool `json:"include_skills"`
	Schemas    *bool `json:"include_schemas"`
	Transforms *bool `json:"include_transforms"`
}

func unlessOff(flag *bool) bool { return flag == nil || *flag }

type preparation struct {
	Steps           []preparedStep `json:"steps"`
	SkillsToLoad    []string       `json:"skillsToLoad"`
	ChainValidation struct {
		Valid    bool     `json:"valid"`
		Warnings []string `json:"warnings"`
		// BeforeRunning does not count against Valid: a chain is usually
		// prepared in order to learn what its arguments are.
		BeforeRunning string `json:"beforeRunning,omitempty"`
	} `json:"chainValidation"`
}

type preparedStep struct {
	ToolName             string          `json:"toolName"`
	InputSchema          json.RawMessage `json:"inputSchema,omitempty"`
	RelatedSkills        []relatedSkill  `json:"relatedSkills,omitempty"`
	RecommendedTransform string          `json:"recommendedTransform,omitempty"`
}

type relatedSkill struct {
	Name     string `json:"name"`
	Summary  string `json:"summary"`
	Relation string `json:"relation"`
}

func (a adapter) prepare(ctx context.Context, call catalog.Call, args prepareArguments) (catalog.Result, error) {
	snapshot, err := a.Settled(ctx)
	if err != nil {
		return nil, err
	}
	p := preparation{SkillsToLoad: []string{}}
	validation := &p.ChainValidation
	validation.Warnings = []string{}
	steps := gjson.ParseBytes(args.MCPPath).Array()
	for i, step := range steps {
		prepared := preparedStep{ToolName: step.Get("toolName").Str}
		warn := func(err error) {
			validation.Warnings = append(validation.Warnings, strings.TrimSpace(fmt.Sprintf("Step %d: %v. %s", i+1, err, catalog.HintOf(err))))
		}
		entry, err := a.ResolveStep(ctx, call.Caller, prepared.ToolName)
		if err != nil {
			warn(err)
			entry = &catalog.Entry{}
		}
		if name := step.Get("outputTransform").Str; name != chain.ByModel {
			if _, err := transform.Parse(name); err != nil {
				warn(err)
			}
		}
		if unlessOff(args.Schemas) {
			prepared.InputSchema = entry.InputSchema
		}
		if unlessOff(args.Skills) {
			prepared.RelatedSkills = relatedSkills(snapshot, a.Visible(call.Caller), prepared.ToolName, entry)
		}
		for _, skill := range prepared.RelatedSkills {
			if !slices.Contains(p.SkillsToLoad, skill.Name) {
				p.SkillsToLoad = append(p.SkillsToLoad, skill.Name)
			}
		}
		if unlessOff(args.Transforms) && i+1 < len(steps) {
			prepared.RecommendedTransform = advise(prepared.ToolName+" "+entry.Name, steps[i+1].Get("toolName").Str)
		}
		p.Steps = append(p.Steps, prepared)
	}
	if validation.Valid = len(validation.Warnings) == 0; validation.Valid {
		request := args.request()
		request.DryRun = true
		if _, err := a.RunChain(ctx, call, request); err != nil {
			validation.BeforeRunning = err.Error()
		}
	}
	return catalog.Reply{Text: p.String(), Structured: p}.Result(), nil
}

// advise is Tool Box's advice, which goes by the names of two neighbours.
func advise(from, to string) string {
	has := func(name, part string) bool { return strings.Contains(strings.ToLower(name), part) }
	switch {
	case has(from, "sqlite") && has(from, "read") && (has(to, "excel") || has(to, "document")):
		return "sqlite→2d"
	case has(from, "excel") && has(to, "sqlite"):
		return "json→object"
	case has(from, "list_tables"):
		return "sqlite→2d"
	}
	return ""
}

// relatedSkills follows the edges of the tool and of its server, under the
// names that a graph may know them by.
func relatedSkills(snapshot *catalog.Snapshot, visible func(*catalog.Entry) bool, written string, entry *catalog.Entry) (skills []relatedSkill) {
	segments := strings.Split(written, "_")
	leading := segments[:min(2, len(segments))]
	for _, name := range []string{entry.Name, entry.Server, strings.Join(leading, "_"), strings.Join(leading, "-")} {
		if found := snapshot.Candidates(name); len(found) == 1 {
			name = found[0].Name
		}
		for _, edge := range snapshot.From(name) {
			skill := snapshot.Entry(edge.To)
			if edge.Relation != catalog.BenefitsFrom && edge.Relation != catalog.WorksWith || skill == nil || !visible(skill) ||
				skill.Kind != catalog.KindSkill && gjson.GetBytes(skill.Meta, "type").Str != "Skill" ||
				slices.ContainsFunc(skills, func(known relatedSkill) bool { return known.Name == skill.Tool }) {
				continue
			}
			skills = append(skills, relatedSkill{skill.Tool, cmp.Or(gjson.GetBytes(skill.Meta, "skillMeta.summary").Str, skill.Description), edge.Relation})
		}
	}
	return skills
}

func (p preparation) String() string {
	var lines []string
	for i, step := range p.Steps {
		line := fmt.Sprintf("%d. %s", i+1, step.ToolName)
		if step.InputSchema != nil {
			line += schema.Signature("", step.InputSchema)
		}
		if step.RecommendedTransform != "" {
			line += ", with outputTransform " + step.RecommendedTransform
		}
		lines = append(lines, line)
	}
	if len(p.SkillsToLoad) > 0 {
		lines = append(lines, "Skills to load: "+strings.Join(p.SkillsToLoad, ", "))
	}
	switch validation := p.ChainValidation; {
	case !validation.Valid:
		lines = append(append(lines, "The chain is not valid."), validation.Warnings...)
	case validation.BeforeRunning != "":
		lines = append(lines, "The chain is valid. Before running it, mend:", validation.BeforeRunning)
	default:
		lines = append(lines, "The chain is valid.")
	}
	return strings.Join(lines, "\n")
}
