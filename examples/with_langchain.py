"""Enforce a contract in a LangChain chain. A scripted model stands in for yours."""

from pathlib import Path

from langchain_core.language_models import FakeListChatModel
from langchain_core.output_parsers import StrOutputParser
from langchain_core.prompts import ChatPromptTemplate

from stipule.integrations.langchain import with_contract

model = FakeListChatModel(responses=["We guarantee a refund.", "We guarantee it under TCK-12."])
prompt = ChatPromptTemplate([("user", "{question}")])
rules = Path(__file__).with_name("support.stip")

chain = prompt | with_contract(model, "support", rules=rules) | StrOutputParser()
print(chain.invoke({"question": "Will I get my money back?"}))
