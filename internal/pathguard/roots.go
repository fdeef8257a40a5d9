package pathguard

// From gives a Guard of the same folders whose relative paths start at these roots, which are file URLs.
func (g *Guard) From(roots []string) *Guard {
	bases := make([]string, len(roots))
	for i, root := range roots {
		bases[i] = fromFileURL(root)
	}
	return &Guard{folders: g.folders, bases: New(nil, bases).bases}
}
