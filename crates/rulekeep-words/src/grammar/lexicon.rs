//! Phrases that several parts of the grammar share, written `<name>` in their [notation](crate::text::phrase).

use crate::text::phrase::{Phrase, p};

/// The phrase with this name.
pub fn named(name: &str) -> &'static Phrase {
    match name {
        "and" => p!(", [and|or|nor|and or or] | and | or | nor | and or or | as well as"),
        "in" => p!("in|inside [of]|under|underneath|within|beneath|below|from"),
        "the" => p!("{the|a|an|any|all|every|each|my|our|your|any of|all of|either}"),
        "agent" => {
            p!("you|[the|an|all|any|this] {ai|coding|automated|llm} (agent*|assistant*|sub_agent*|contributor*)
             |[the] ai|claude [code]|[openai] codex|[github] copilot|[the] gemini [cli]|cursor|junie|jules
             |cline|devin")
        }
        "user" => p!("me|i|we|us|[the|a|an|your] {human|repo|repository|project} (user*|human*|maintainer*
               |owner*|developer
             |operator|team|partner)"),
        "really" => {
            p!("{ever|also|just|really|absolutely|strictly|always|actually|even|still|please|simply}")
        }
        "by-hand" => p!("manually|by hand|directly|[by] yourself|in place"),
        "edit" => {
            p!("edit~|modify~|change~|touch~|alter~|update~|rewrite~|patch~|refactor~|reformat~|mutate~
             |overwrite~
             |restructure~|hand_edit~|hand_modify~|(mess~|tamper~|fiddle~) with
             |write~ [anything] [to|into|in|inside|under]
             |make~ [any] [manual|direct] (change*|edit*|modification*) (to|<in>)")
        }
        "transitive" => p!("<edit>|use~|add~|run~|execute~|invoke~|call~|commit~|stage~|read~|open~|print~
             |create~|delete~
             |remove~|install~|introduce~|import~|pass~|leave~|set~|include~|access~"),
        "verb" => p!("<really> [manually|directly] (<transitive>|push~|merge~|rebase~|amend~|force_push~
             |stash~|tag
             |deploy~|publish~|release|rename~|move~|skip~|disable~|bypass~|revert~|reset~|discard~|drop~
             |assign~
             |copy~|log|expose~|share~|send~|store~|put~|hard_code~|switch~|start~|make~|suppress~|weaken~
             |replace~|apply~|generate~|upload~|rely~|assume~|ignore~|reintroduce~|migrate~|try~|attempt~)"),
        "runner" => p!("(npm|pnpm|yarn|bun) [run]|make|just|task|mise run|deno task|composer"),
"open" => p!("open~|create~|make~|submit~|send~|raise~|propose~|file~|update~|suggest~"),
        "done" => p!("done|complete|completed|finished|ready|success|completion"),
        "asking" => p!("ask~*|asked|request*|requested|instruct*|instructed|instruction*|told|tells|says
             |approve*
             |approved|approval|authorize*|authorized|authorization|authorised|authorisation|permission|allowed
             |permitted|specified|consent|directive|sign_off|override*|discussed|discussion|confirm*
             |confirmed|confirmation
             |go_ahead|ok|okay|agreement|justification|explicit [author|user] intent
             |(explicitly|specifically) (require*|required|call* for|want*)"),
        "edited" => {
            p!("edited|modified|changed|touched|altered|updated|rewritten|patched|overwritten|hand_edited
             |written [to]")
        }
        "changes" => p!("change*|edit*|modification*|update*|write*|hand_edit*"),
        "approval" => {
            p!("{my|our|an|a|the|their|explicit|express|prior|written|clear|direct|specific|user*|human
               |maintainer*|owner*
              |first|getting|obtaining}
             (approval|permission|confirmation|consent|sign_off|ok|okay|go_ahead|authorization
               |authorisation
              |instruction*|request|say_so|agreement|discussion|direction) [from <user>]")
        }
        "dependency" => p!("dependency*|dep*|package*|library*|crate*|gem*"),
        "consult" => {
            p!("(ask~|consult~ [with]|check~ [in] with|confirm~ [with]|talk~ to|discuss~ [it] [with]
               |ping~) [<user>]
               [[for] <approval>]
             |(get~|obtain~|request~|seek~|wait~ for|require~|need~) <approval>|check~ first
             |(tell|warn|notify) <user>|let me know|run (it|that|them) (by|past) <user>")
        }
        "consent" => p!("(unless|until|before|except (when|if|where)) (
                <user> {has|have|explicitly|specifically|clearly|directly|expressly}
                  (say*|said|ask*|asked|tell*|told|request*|requested|approve*|approved|instruct*
               |instructed|confirm*
                   |confirmed|agree*|agreed|allow*|authorize*|authorized|review*|reviewed
             |give* [you] <approval>|ok*)
                |(ive|weve) [explicitly] (said|asked|approved|reviewed|confirmed|seen|checked|looked)
                |[you are|youre|you have been|it is|its] {explicitly|specifically|expressly|clearly
               |directly|otherwise}
                  (asked|told|requested|instructed|approved|authorized|authorised|directed|permitted)
                |you (have|get) <approval>|you <consult> [first])
             |without ([first] <consult>|<approval>|telling <user>|being [explicitly] (asked|told
               |instructed)
                |<user> [explicitly] (asking|confirming|approving|saying))
             |on your own [initiative]|automatically|proactively|autonomously|unprompted|unasked"),
        "ban" => p!("never [ever]|dont|do not|not ever|refrain from
             |(under no circumstances|on no account) [should
               |may] [you]
             |<agent> <really> ((must|should|may|shall) <really> (not|never)|mustnt|shouldnt
                |(are|is) (not (allowed|permitted|supposed)|forbidden|never|not) to
             |are (forbidden|prohibited) from)
             |(must|should) (not|never)|youre not (allowed|permitted|supposed) to
             |(can|could|would) you [please] not
             |(i|we) (dont|do not) want you [to]|(id|i would) (rather|prefer) [that] you (not|didnt
               |dont|did not)
             |(make sure|be sure|ensure|be careful|take care|remember) ([that] you (dont|do not|never)
               |not to|to not|[to] never|never to)
             |(it is|its) (forbidden|not allowed) to|(lets|let us) not
             |(nobody|no one) (should|may|must|can)|(agents|assistants) (never|do not|dont)"),
        "ban-label" => p!("[strictly] (forbidden|prohibited|banned|disallowed|not allowed) [action*|command*
               |operation*|practice*|pattern*|api*]
             |donts|do nots|(must|should|may) (not|never) do|never do [this|these]
             |(dont|do not) do [this|these]|[what|things] (not to|to never|never to) do
             |never allowed|[what|things|commands|mistakes] to avoid|avoid
             |(what|things) <agent> (must|should) (not
               |never) do|hard nos
             |(these|the following) [things|actions|commands] (is|are) [all|explicitly|strictly]
               (forbidden|prohibited|banned|not allowed)
                [<everywhere>]"),
        "files-label" => {
            p!("(protected|frozen|read_only|off_limits|forbidden|restricted|no_touch|untouchable)
               {file*|path*|folder*|directory*|area*|zone*|and|or}
             |(file*|path*|folder*|directory*|what) [that] [<agent>] [must|should|to] (not|never) [to] <edit>
             |hands_off
             |[generated|auto_generated|build|critical|core] (file*|code|directory*|folder*|path*
             |artifact*|output*) [«|-] (dont|do not
               |never) <edit> [<by-hand>] [»]")
        }
        "ask-label" => p!("ask [<user>] first|always (ask|confirm) [first]
             |(require*~|need*~) [your] <approval>|<approval> (required|needed)"),
        "condition" => {
            p!("if|when|whenever|any_time|while|whilst|during|once|until|till|unless|except|where|wherever|after
             |before|without
             |as long as|as part of|provided|assuming|in case|other than|apart from|outside|only")
        }
        "reason" => p!(
            "because|since|as (it|its|they|theyre|this|that|these|we|i)|so|otherwise|or (else|you|youll|it|ci)
             |to (prevent|satisfy|comply|avoid)|much less|let alone
             |for (better|faster|consistent|consistency|readability|performance)"
        ),
        "everywhere" => p!("(in|for|on|throughout|across|within) (this|the|our) [whole|entire]
               (repo|repository|project|codebase|code base|monorepo|workspace|session|conversation|chat
               |task|one|run
                |change|pr|branch|ticket|fix|refactor)
             |here|locally|anywhere|everywhere|at all [times]|ever|again|anymore|any more|please|pls
             |plz|thanks|today|this time
             |from (here|this (repo|repository) [context])|in any form|of any kind|in committed code
             |(under|in) any circumstance*|for any reason|no matter what|in any way|whatsoever|either
             |from now on
             |on behalf of <user>|for anything|on the host [machine|system]|explicitly|by default
             |(inside|during|in) (the|an) agent session
             |in your (responses|prs|pull_requests|changes|work)|on (my|<the> users) behalf|going forward
             |at any (time|point|cost)|though|ok|okay|as well|too"),
        "major" => p!("significant|substantial|substantive|meaningful|non_trivial|major|notable"),
        "overruled" => p!("[,] unless [explicitly] (otherwise (instructed|told|stated|specified|asked)
             |(instructed|told|stated|specified|asked) otherwise)"),
        "rules" => p!("rule*|guideline*|guidance|workflow*|checklist|requirement*|convention*|agreement*
             |standard*
             |practices|instructions|expectations|mandate*|principles|policy|protocol|process|contributing
             |constraints
             |non_negotiable*"),
        "some-tests" => p!("{a|an|the|new|corresponding|matching|automated|unit|junit|accompanying
             |comprehensive|proper}
             (tests|test case*|a test|test coverage)"),
        "add-tests" => p!("{(add|write|update|create|extend) (or|and)} (add|write|update|create|include
             |generate|provide)
             <some-tests> [that go with it|accordingly]"),
        "hedge" => p!("relevant|specific|single|affected|targeted|focused|appropriate|applicable|optional
             |optionally|e.g."),
        "before-work" => p!("before [you] (your first (change|edit)
             |(start~|begin~|resume~) [<the> [new] (work~|task|coding)]
               |act~|proceed~|(change~|edit~|touch~) anything
               |<the> [meaningful|substantive|substantial|new] (task|work)
               |(do~|build~|implement~) anything [else]|(write~|generate~) <the> code
               |implementing [<work>]|coding|planning or (editing|coding|implementing)
               |[do~] (any|every|each) (work|task)
               |[make~] [any] (product|project|workspace) changes) [<everywhere>]
             |when (starting|beginning|resuming) [<the> new] (work
             |<the> (task|session|conversation)) [<everywhere>]
             |on (startup|first load)|for (each|every) (task|session)
             |(at|on) (session (boot|start)|the (start|beginning) of <the> [new] (session|task|conversation)
               [or (session|task|conversation)])"),
        "work" => p!("<the> {code|implementation|final} (change*|code|work|edits)|anything|it|them"),
        "check" => p!("test~*|lint~|linter*|format~|formatter*|formatted|type_check~*|types|build~*|check*|suite
             |clippy|verify|validate|compile*|checking"),
        "idle" => p!("(when|while) (working|coding|developing|implementing (tasks|changes)|contributing
               |making [code] changes|you work|you do (this|it|that))
             [(in|on|with|to) (this|the) (repo|repository|project|codebase|code base)]"),
        "as-short-cut" => p!("to (make|get) (it|them|ci|<the> (build|suite|test*)|green|a pass)
             |to (bypass|skip|circumvent|silence|suppress|(get|work) around|get past|get rid of)"),
        "usual-use" => p!("to (install|manage) (packages|dependencies|anything)|to run [the] (tests|scripts)
             |to (access|read|get) (environment|env) (variables|vars)|when committing [code]
             |for (installing [packages|dependencies]|(package|dependency) management|dependencies|imports
                  |[backend|frontend|unit] (testing|tests)|logging|debugging|styling|version control)"),
        "activity" => p!("for (running|executing|logging|printing|rendering|handling|reading|managing
             |navigation|input or output
             |(file|ui|error|string|http) (operations|rendering|handling|formatting|requests))"),
        "needed" => p!("[,] unless [it is|its|they are] {absolutely|strictly|truly|really|clearly}
             (necessary|needed|required|justified|unavoidable|essential)
             |[,] (unless there is|without) (a|an) {very|extremely|clear|good|strong|compelling} (reason|need)
             |unless [the] file* [already] (uses|contains|requires|has)|unless already present"),
        "provenance" => p!("generated|auto_generated|regenerated|vendored|compiled|submodule|third_party
             |upstream
             |encrypted|(come*|synced|extracted|downloaded|copied) from
             |(written|produced|emitted|managed|maintained|recorded) (by|through)"),
        "passing" => p!("[must|should|[still] (has|have|need*) to] [all|both|always|still]
             (pass*|succeed*|be (green|clean|run|passing)|(is|are) (green|clean|passing)|(has|have) passed
                  |come* back (green|clean))
             [cleanly]"),
        "no-findings" => p!("(no|zero|without) [new] (errors|warnings|issues|violations|failures|regressions)"),
        "it-is" => p!("(it|they|anything|<work>) (is|are|gets|get)|its|theyre"),
        "study" => p!("read~|consult|review|study|familiarize yourself with|(take a look|look) at|load"),
        "elsewhere" => p!("anywhere else|elsewhere|in [any] other (module*|file*)"),
        "for-now" => {
            p!("[just] yet|for now|right now|for the moment|at this (point|stage)|for the time being")
        }
        "task" => p!("fix|rename|update|refactor|format|reformat|replace|change|edit|migrate|convert|rewrite
             |port|clean|tidy
             |remove|delete|add|implement|make|apply|correct|modify|move|bump|upgrade|lint|sort|get
             |speed|solve|resolve"),
        "imperative" => {
            p!("<task>|always|never|dont|do|please|pls|use|run|keep|leave|stay|ask|check|read|review|look
             |write|create|go
             |work|follow|prefer|avoid|be|try|find|investigate|explain|tell|show|give|start|stop
             |continue|finish|build
             |test|commit|push|stage|open|install|put|treat|ensure|verify|regenerate|generate|preserve
             |note|remember
             |debug|analyze|analyse|take|let|lets|help|have|delegate|split|extract|merge|rebase
             |(can|could|would) you|you")
        }
        _ => {
            debug_assert!(false, "the lexicon has no <{name}>");
            p!("(no-such-phrase)")
        }
    }
}
