"""The review gate: did enough trusted keys sign exactly this content?"""
