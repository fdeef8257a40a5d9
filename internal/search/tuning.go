package search

// One set of weights serves every catalog. Measure a change to one with
// "toolcrib eval" on several data sets.
var (
	// BM25, and what a word counts in each field, against 1 in the description.
	saturation         float32 = 1.5
	lengthEffect       float32 = 0.8
	nameField          float32 = 3
	serverField        float32 = 2
	parameterField     float32 = 0.5
	parameterTextField float32 = 0.8
	choiceField        float32 = 0.3
	outputField        float32 = 0.6

	synonymWeight float32 = 0.35
	typoWeight    float32 = 0.5
	pairDamping   float32 = 0.25

	nameVector   float32 = 0.8
	centring     float32 = 0.7
	serverVector float32 = 0.3

	keywordWeight   float32 = 0.3
	unreadWeight    float32 = 0.97
	keywordDoubt    float32 = 4
	doubtPerTerm    float32 = 1
	namedWeight     float32 = 0.05
	managementDoubt float32 = 0.12
	mentionBonus    float32 = 0.2

	contextWeight float32 = 0.1
	serverWeight  float32 = 0.15
	temperature   float32 = 0.05
	partsWeight   float32 = 0.75
	crowding      float32 = 1.2
	supplierShare float32 = 0.8
	laterLetter   float32 = 0.8
	crowdedWeight float32 = 0.44

	weakScore        float32 = 0.22
	weakKeywordScore float32 = 0.25
)
