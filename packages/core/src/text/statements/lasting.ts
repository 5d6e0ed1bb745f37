import { anyOf } from "./pattern.ts";
import type { Lasting } from "./statement.ts";

// The wordings of English that show a clause to be worth knowing in any later conversation.

const CONSTRAINT =
  anyOf(String.raw`\b(?:allerg|intoleran|co?eliac|anaphyla|sensitiv\w+ to|diabet|asthma|epilep|pregnan|migraine|arthritis|
  dyslex|adhd|autis|colou?r.?blind|wheelchair|disab|deaf|hard of hearing|blood pressure|cholesterol|chronic|diagnosed|disease|syndrome|disorder|hearing aid|pacemaker|medication|\w*phobi|
  (?:afraid|scared|terrified|fear) of|(?:motion|sea|car|travel) ?sick|bad (?:\w+ )?(?:knee|back|hip|shoulder)|vegan|vegetarian|pesc[ae]tarian|halal|kosher|
  keto|sober|\w+.free diet|(?:gluten|dairy|nut).free|(?:can not|do not|must not|never|no longer|not allowed to) (?:eat|drink|drive|swim|touch|tolerate|digest)|
  (?:must|have to|need to|strictly) avoid)`);
const TRAIT =
  anyOf(String.raw`^(?:i|we) (?:(?:am|are) (?:an? (?!bit|little|lot|tad)|from |originally )|am self-employed|was born|grew up|have lived|
  have(?: got)? .* (?:called|named) |
  (?:have(?: got)?|adopted|got) (?:an?|one|two|three|four|\d|another) (?:[\w-]+ ){0,3}?(?:dog|cat|pupp|kitten|pet|horse|rabbit|parrot|kid|child|son|daughter|baby|toddler|twin|wife|husband|partner|\w+friend|sister|brother|degree)|
  (?:always(?! get)|(?:will )?never|usually|only|exclusively|strictly|mostly|avoid|refuse to|do not (?:own|use|watch|do|buy|wear|smoke|fly))\b|\w+ .*\b(?:every (?:single )?(?:\w*day|week|weekend|month|year|morning|evening|night)|for (?:\w+ )?(?:years|life|good)|since \d{4}|on principle|permanently|(?:once|twice|times) a|daily|on \w+days|best (?:when|with|by|through))\b)|
  ^(?:my|our) (?:\w+ )?(?:wife|husband|partner|\w+friend|son|daughter|kids?|sister|brother|family|anniversary|mother|father|m[ou]m|dad|dog|cat|birthday|goal|pronouns|time ?zone)(?:'s \w+)? (?:is|are|has)\b|\bmy (?:first|native) language|^as an? (?!ai|result|\w+-up|side|next|first|bonus|example|test)[\w -]{1,30}$`);

const ANSWERS = "answers|replies|responses|explanations|emojis?|bullet points|jargon";
const ANSWER =
  "answer|reply|respond|write|speak|talk|use|give me|show|include|explain|keep|format|address|call|suggest|recommend|mention|add|provide|be|start|end|cite";
/** What an agent that has tools is told always or never to do. */
const WORK = `run|test|lint|type.?check|check|verify|build|commit|push|force.push|pull|merge|rebase|squash|amend|branch|open|deploy|
  release|publish|install|import|export|edit|modify|change|touch|create|delete|remove|rename|update|bump|put|place|store|log|print|
  name|prefix|wrap|return|throw|catch|handle|validate|mock|skip|disable|hard.?code|document|comment|follow|prefer|avoid|ask|confirm`;
/** How a person wants to be answered or worked for, from now on. */
const INSTRUCTION =
  anyOf(String.raw`^(?:(?:can|could) you |i (?:want|need|would like) you to |you (?:should|must) |(?:make|be) sure (?:to|you) )?(?:please )?(?:
  (?:always|never|do not ever) (?:${ANSWER}|${WORK})\b|(?:from now on|going forward|in (?:the )?future)\b|
  (?:${ANSWER}|stop|do not)\b.*\b(?:from (?:now|here) on|in (?:every|all your) (?:repl|answer|response)\w*|going forward|in (?:the )?future|at all times|every time|whenever|when you|unless i)|
  (?:keep|make) (?:your|all|the) (?:${ANSWERS})\b|(?:do not|stop|no more|no) (?:\w+ ){0,2}(?:${ANSWERS})\b|(?:do not|stop) call(?:ing)? me\b)|
  ^i (?:do not )?(?:prefer|like|want|hate|dislike) (?:[\w,-]+ ){0,4}(?:${ANSWERS})\b`);
/** "I need a vegan recipe" and "I am writing about diabetes" only name a constraint. */
const NAMES_ONLY = anyOf(
  String.raw`^(?:i|we) (?:(?:am|are|was|have been) (?!doing|taking|following|living)\w+ing|need(?! to avoid)|want|would|read|wr[io]te|work|study|teach|saw|heard)\b`,
);

export function isInstruction(clause: string): boolean {
  return INSTRUCTION.test(clause);
}

/** How a clause lasts by its words alone. `isOwn` says whether its subject is its speaker. */
export function lastingOf(clause: string, isOwn: boolean): Lasting | undefined {
  const isOfSpeaker = isOwn || /^(?:my|our|as an?|as someone|being|of|due to) /i.test(clause);
  if (isOfSpeaker && CONSTRAINT.test(clause) && !NAMES_ONLY.test(clause)) return "constraint";
  return TRAIT.test(clause) ? "trait" : undefined;
}
