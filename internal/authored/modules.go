package authored

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"toolcrib/internal/catalog"
	"toolcrib/internal/config"
)

// DefaultModules may be imported unless the config's sandbox.modules says otherwise.
func DefaultModules() []string {
	return strings.Fields(`asyncio base64 binascii calendar collections contextlib copy csv dataclasses datetime decimal
		difflib enum fractions functools hashlib hmac html itertools json math operator random re secrets statistics string
		textwrap time typing urllib.parse uuid xml.etree.ElementTree zoneinfo`)
}

// packageNames gives the PyPI name of the well-known modules that are imported by another.
func packageNames() map[string]string {
	return map[string]string{
		"attr": "attrs", "bs4": "beautifulsoup4", "Crypto": "pycryptodome", "cv2": "opencv-python-headless",
		"dateutil": "python-dateutil", "docx": "python-docx", "dotenv": "python-dotenv", "jwt": "PyJWT", "PIL": "Pillow",
		"pptx": "python-pptx", "skimage": "scikit-image", "sklearn": "scikit-learn", "slugify": "python-slugify", "yaml": "PyYAML",
	}
}

// Modules is the import allow-list. A module covers those below it, and "*" covers all.
type Modules []string

func covers(module, name string) bool { return name == module || strings.HasPrefix(name, module+".") }

func (m Modules) lists(name string) bool {
	return slices.ContainsFunc(m, func(module string) bool { return covers(module, name) })
}

// Lacks gives the modules to ask for, so that all the imports are allowed.
func (m Modules) Lacks(imports []string) (lacking []string) {
	for _, name := range imports {
		top, _, _ := strings.Cut(name, ".")
		switch {
		case slices.Contains(m, "*") || m.lists(name) || top == "__future__":
		case slices.ContainsFunc(m, func(module string) bool { return covers(top, module) }):
			lacking = append(lacking, name) // of this package, only parts are allowed
		default:
			lacking = append(lacking, top)
		}
	}
	return slices.Compact(lacking)
}

// Modules gives the allow-list: the config's or the default one, and what was approved.
func (s *Service) Modules(ctx context.Context) (Modules, error) {
	requests, err := s.Requests(ctx)
	return s.modules(requests), err
}

func (s *Service) modules(requests []Request) Modules {
	allowed := slices.Clone(s.door.Config().Sandbox.Modules)
	if allowed == nil {
		allowed = DefaultModules()
	}
	for _, r := range where(requests, isApprovedModule) {
		allowed = append(allowed, r.Subject)
	}
	slices.Sort(allowed)
	return slices.Compact(allowed)
}

func isApprovedModule(r Request) bool {
	return r.Kind == catalog.ApproveModule && r.Status == catalog.Approved
}

// RequestModule asks that all tools may import a module. pypiName may be "" if the package has the module's name, or is well known.
func (s *Service) RequestModule(ctx context.Context, caller catalog.Caller, tool Tool, module, pypiName, justification string) (Request, error) {
	request := newRequest(caller, catalog.ApproveModule, tool.Server, "", justification)
	request.ToolID = tool.ID
	var err error
	if request.Subject, request.Detail, err = s.identifyModule(ctx, module, pypiName); err != nil {
		return request, err
	}
	if allowed, err := s.Modules(ctx); err != nil {
		return request, err
	} else if allowed.lists(request.Subject) {
		return request, catalog.Errorf(catalog.Invalid, "the module %s is already allowed", request.Subject).WithHint("Import it.")
	}
	return s.file(ctx, request, s.door.Config().Settings.ModuleApprovalMode == config.AutoApprove)
}

// identifyModule gives the name to import and the package to install, which is "" for the standard library.
func (s *Service) identifyModule(ctx context.Context, asked, pypiName string) (module, install string, err error) {
	module = asked
	for imported, known := range packageNames() {
		if strings.EqualFold(asked, known) {
			module = imported
		}
	}
	if strings.Contains(module, "-") { // a package's name, which its module usually follows
		pypiName, module = cmp.Or(pypiName, module), strings.ReplaceAll(strings.ToLower(module), "-", "_")
	}
	top, _, _ := strings.Cut(module, ".")
	install = cmp.Or(pypiName, packageNames()[top], top)
	// Nothing but a name may pass: the installer would also take a URL, a path or an option.
	const letters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_"
	notAName := func(part string) bool { return part == "" || strings.Trim(part, letters) != "" }
	if len(module)+len(install) > maxName || slices.ContainsFunc(strings.Split(module, "."), notAName) ||
		slices.ContainsFunc(strings.Split(strings.ReplaceAll(install, ".", "-"), "-"), notAName) {
		return "", "", catalog.Errorf(catalog.Invalid, "%q is not a module's name, or %q not a package's", catalog.Clip(asked, 80), catalog.Clip(install, 80)).
			WithHint("Give the name that the code imports, such as numpy, with no version, path or URL.")
	}
	builtIn, err := s.Sandbox().InStdlib(ctx, module)
	if builtIn {
		install = ""
	}
	// With a dot, a name could be taken for a file's ("x.whl"); PyPI reads both spellings alike.
	return module, strings.ReplaceAll(install, ".", "-"), err
}

// packagesFor gives the PyPI packages behind the allowed modules that a tool imports.
func (s *Service) packagesFor(ctx context.Context, requests []Request, imports []string) ([]string, error) {
	imported := func(module string) bool {
		return slices.ContainsFunc(imports, func(name string) bool { return covers(module, name) })
	}
	var packages []string
	for _, r := range where(requests, isApprovedModule) {
		if imported(r.Subject) {
			packages = append(packages, r.Detail)
		}
	}
	for _, module := range where(s.door.Config().Sandbox.Modules, imported) {
		_, install, err := s.identifyModule(ctx, module, "")
		if err != nil {
			return nil, err
		}
		packages = append(packages, install)
	}
	return where(packages, func(name string) bool { return name != "" }), nil
}

// fetchAhead installs an approved module, so that the first call need not. If it fails, that call tries again.
func (s *Service) fetchAhead(r Request) {
	if !isApprovedModule(r) || r.Detail == "" {
		return
	}
	s.door.Later(func(ctx context.Context) {
		if err := s.Sandbox().Install(ctx, r.Detail); err != nil && ctx.Err() == nil {
			s.log.Warn("the module is approved, but not installed yet", "module", r.Subject, "error", catalog.Explain(err))
		}
	})
}
